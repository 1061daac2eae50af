-- A room's hash holds:
--   v, state        the version and state of its latest update
--   standing        a part of that state which few updates change
--   charter         what never changes
--   presence        JSON: for each node with members, [when it wrote, what it wrote]
--   alone           that node, if there is just one: its commits need no publishing
--   hold            "until:node", while a node that kept losing races has the next commit
--   thinker         "version until:node", while a node thinks for a bot
--   card, listing   its lobby entry, and its member of the lobby's index
-- Its log has an entry "SEQ-0" for each update, with the version in v and the update in u.
local HOLD_MS, THINK_MS, PAGE = 400, 2000, 1000

local function held_by_another(hold)
  if not hold then return false end
  local ends, node = string.match(hold, '^(%d+):(.*)$')
  return node ~= NODE and tonumber(ends) > now()
end

local function claim(duration)
  return whole(now() + duration) .. ':' .. NODE
end

local function version_at(log, seq)
  local entry = call('XRANGE', log, seq, seq)[1]
  return entry and entry[2][2]
end

-- WAIT counts only what its own connection wrote, so confirming an earlier commit takes a write.
local function touch(room, version)
  call('HSET', room, 'v', version)
end

-- The room for a node that has `version` at `seq`, with the updates since if that is in this history.
local function snapshot(room, log, version, seq)
  local stored = call('HMGET', room, 'v', 'state', 'standing', 'presence')
  local follows = version ~= '' and version_at(log, seq) == version
  local charter = not follows and call('HGET', room, 'charter')
  if not (stored[2] and (follows or charter)) then error('part of the room is missing', 0) end
  local since = follows and call('XRANGE', log, tonumber(seq) + 1, '+', 'COUNT', PAGE)
  return { 'newer', stored[4], stored[1], stored[2], stored[3], charter, since }
end

-- Set this node's presence ('' removes it, nil keeps it), and drop that of the nodes in `lapsed`.
local function attend(room, stored, entry, lapsed)
  local nodes = cjson.decode(stored or '{}')
  local changed = entry and (nodes[NODE] and nodes[NODE][2] or '') ~= entry
  if changed then nodes[NODE] = entry ~= '' and { whole(now()), entry } or nil end
  for node in string.gmatch(lapsed, '%S+') do
    changed = changed or nodes[node] ~= nil
    nodes[node] = nil
  end
  if not changed then return stored end
  local first = next(nodes)
  local alone = first and not next(nodes, first) and first or ''
  stored = cjson.encode(nodes)
  call('HSET', room, 'presence', stored, 'alone', alone)
  if alone ~= NODE or lapsed ~= '' then redis.pcall('SPUBLISH', room, NODE) end
  return stored
end

-- Returns 1 once the commit is stored, and then also whether this very call stored it.
local function commit(k, a, standing, contested)
  local room, log = KEYS[k + 1], KEYS[k + 2]
  local parent, version, seq, update, state = ARGV[a + 1], ARGV[a + 2], ARGV[a + 3], ARGV[a + 4], ARGV[a + 5]
  local stored = call('HMGET', room, 'v', 'hold', 'alone')
  if (stored[1] or '') ~= parent then
    if not stored[1] then return { 'gone' } end
    if version_at(log, seq) == version then
      touch(room, stored[1])
      return 1
    end
    if contested and not held_by_another(stored[2]) then call('HSET', room, 'hold', claim(HOLD_MS)) end
    return snapshot(room, log, parent, tonumber(seq) - 1)
  end
  if stored[2] and held_by_another(stored[2]) then return { 'held' } end

  if parent == '' then
    call('DEL', log)
    call('XADD', log, '1-0', 'v', version, 'u', update)
  elseif not call('XADD', log, 'NOMKSTREAM', seq, 'v', version, 'u', update) then
    error('the history is missing', 0)
  end
  call('HSET', room, 'v', version, 'state', state)
  if standing and standing ~= '' then call('HSET', room, 'standing', standing) end
  if stored[2] then call('HDEL', room, 'hold') end
  if stored[3] ~= NODE and parent ~= '' then
    local head = NODE .. ' ' .. parent .. ' ' .. version .. ' ' .. seq .. ' ' .. #update .. ' ' .. #state
    redis.pcall('SPUBLISH', room, head .. ' ' .. update .. state .. (standing or ''))
  end
  return 1, true
end

ops.commit = { keys = 2, args = 5, run = commit }

ops.commit_standing = { keys = 2, args = 6, run = function(k, a)
  return commit(k, a, ARGV[a + 6])
end }

-- A commit with any of what `Filing` in rooms.py lists.
ops.commit_and_file = { keys = 6, args = 7, run = function(k, a)
  local room, log, timers, lobby, lobby_expiry, results = unpack(KEYS, k + 1, k + 6)
  local filing = cjson.decode(ARGV[a + 7])
  local expiry = filing.expiry
  local stored = call('HMGET', room, 'listing', 'presence')
  local listing = filing.listing or stored[1]
  if filing.timer then expect(timers, 'zset') end
  if listing then expect(lobby, 'zset'); expect(lobby_expiry, 'zset') end
  if filing.result then expect(results, 'stream') end
  if filing.presence and stored[2] then cjson.decode(stored[2]) end

  local reply, wrote = commit(k, a, ARGV[a + 6], filing.contested)
  if not wrote then return reply end

  if filing.charter then call('HSET', room, 'charter', filing.charter) end
  if filing.presence then attend(room, stored[2], filing.presence, '') end
  if filing.timer == '' then
    call('ZREM', timers, filing.id)
  elseif filing.timer then
    call('ZADD', timers, filing.timer, filing.id)
    outlast(timers, whole(expiry + 60000))
  end
  if filing.card then
    call('HSET', room, 'card', filing.card, 'listing', listing)
    call('ZADD', lobby, 0, listing)
  end
  if listing and (filing.card or filing.renew) then
    call('ZADD', lobby_expiry, expiry, listing)
    outlast(lobby, expiry)
    outlast(lobby_expiry, expiry)
    if stored[1] and stored[1] ~= listing then
      call('ZREM', lobby, stored[1])
      call('ZREM', lobby_expiry, stored[1])
    end
  end
  if filing.result then
    call('XADD', results, '*', 'r', filing.result)
    outlast(results, whole(now() + filing.results_ttl))
  end
  -- Last: an expiry that has passed deletes the room, and a write after that would bring a part back for good.
  if filing.renew then
    call('PEXPIREAT', room, expiry)
    call('PEXPIREAT', log, expiry)
  end
  return 1
end }

-- Check a node's copy of a room, and set its presence there.
ops.sync = { keys = 3, args = 5, run = function(k, a)
  local room, log, lobby = unpack(KEYS, k + 1, k + 3)
  local version, seq, entry, lapsed, confirm = unpack(ARGV, a + 1, a + 5)
  local stored = call('HMGET', room, 'v', 'presence', 'listing')
  if not stored[1] then return { 'gone' } end
  local presence = attend(room, stored[2], entry, lapsed)
  -- It may have left the lobby while nobody was there, or while this node was taken for dead.
  if entry ~= '' and stored[3] and call('ZADD', lobby, 0, stored[3]) == 1 then
    outlast(lobby, whole(call('PEXPIRETIME', room)))
  end
  if confirm ~= '' then touch(room, stored[1]) end
  if stored[1] == version then return { 'same', presence } end
  return snapshot(room, log, version, seq)
end }

ops.peek = { keys = 1, args = 0, run = function(k)
  return { 'ok', call('HMGET', KEYS[k + 1], 'charter', 'state', 'standing') }
end }

ops.history = { keys = 1, args = 2, run = function(k, a)
  return { 'ok', call('XRANGE', KEYS[k + 1], ARGV[a + 1], ARGV[a + 2]) }
end }

-- Spares the other nodes from thinking about the same turn. The commit is what makes a move happen once.
ops.claim_thinking = { keys = 1, args = 0, run = function(k)
  local stored = call('HMGET', KEYS[k + 1], 'v', 'thinker')
  if not stored[1] then return 0 end
  local version, thinker = string.match(stored[2] or '', '^(%w+) (.*)$')
  if version == stored[1] and held_by_another(thinker) then return 0 end
  call('HSET', KEYS[k + 1], 'thinker', stored[1] .. ' ' .. claim(THINK_MS))
  return 1
end }
