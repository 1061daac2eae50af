-- A room's hash holds:
--   v, state        the version and state of its latest update
--   standing        the cold part of that state, which few updates change
--   charter         its config, which never changes
--   presence        JSON: for each node with members, [when it wrote, what it wrote]
--   alone           that node, if there is just one: its commits need no publishing
--   hold            "until:node", while a node that kept losing races has the next commit
--   thinker         "version until:node", while a node thinks for a bot
--   card, listing   its lobby entry, and its member of the lobby's index
--   expiry          when a node is to remove it: see removal.lua, which also describes a tombstone
--   code            the key of its short code, which is in the same shard
--   told:PLAYER     how many commands they had sent when they were last told of their turn
-- Its log has an entry "SEQ-0" for each update, with the version in v and the update in u.
local HOLD_MS, THINK_MS, PAGE, PAGE_BYTES = 400, 2000, 1000, 512 * 1024
-- Long enough to reconnect, and for the lease of a node that has just died to end.
local ABSENCE_MS = 12000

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
  local config = not follows and call('HGET', room, 'charter')
  if not (stored[2] and (follows or config)) then error('part of the room is missing', 0) end
  local since = follows and page('XRANGE', log, tonumber(seq) + 1, '+', PAGE, PAGE_BYTES)
  return { 'newer', stored[4], stored[1], stored[2], stored[3], config, since }
end

-- Set this node's presence ('' removes it, nil keeps it), and drop that of the nodes in `lapsed`.
local function set_presence(room, stored, entry, lapsed)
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

-- Stores an update if `parent` is still the latest version. Returns 1 once it is stored, and then also
-- whether this very call stored it. If a `contested` commit loses its race, the next one is this node's.
function ops.commit(room, log, parent, version, seq, update, state, cold, contested)
  local latest, hold, alone, tomb = unpack(call('HMGET', room, 'v', 'hold', 'alone', 'tomb'))
  if (latest or '') ~= parent or tomb and not latest then
    if not latest then return { 'gone' } end
    if version_at(log, seq) == version then
      touch(room, latest)
      return 1
    end
    if contested == '1' and not held_by_another(hold) then call('HSET', room, 'hold', claim(HOLD_MS)) end
    return snapshot(room, log, parent, tonumber(seq) - 1)
  end
  if hold and held_by_another(hold) then return { 'held' } end

  if parent == '' then
    call('DEL', log)
    call('XADD', log, '1-0', 'v', version, 'u', update)
  elseif not call('XADD', log, 'NOMKSTREAM', seq, 'v', version, 'u', update) then
    error('the history is missing', 0)
  end
  call('HSET', room, 'v', version, 'state', state)
  if cold ~= '' then call('HSET', room, 'standing', cold) end
  if hold then call('HDEL', room, 'hold') end
  if alone ~= NODE and parent ~= '' then
    local head = NODE .. ' ' .. parent .. ' ' .. version .. ' ' .. seq .. ' ' .. #update .. ' ' .. #state
    redis.pcall('SPUBLISH', room, head .. ' ' .. update .. state .. cold)
  end
  return 1, true
end

-- Has a node look soon whether a game waits for somebody who has left. The search only spares it most rooms.
local function expect_absence(room, expiries, id)
  if string.find(call('HGET', room, 'standing') or '', '"status":"playing"', 1, true) then
    redis.pcall('ZADD', expiries, 'XX', 'LT', whole(now() + ABSENCE_MS), id)
  end
end

-- Checks a node's copy of a room, and sets its presence there.
function ops.sync(room, log, lobby, lobby_expiry, expiries, id, version, seq, entry, lapsed, confirm)
  local latest, before, listing, tomb, last = unpack(call('HMGET', room, 'v', 'presence', 'listing', 'tomb', 'last'))
  if not latest and tomb ~= 'archived' then return { 'gone' } end
  local presence = set_presence(room, before, entry, lapsed)
  if not latest then return { 'archived', presence, last } end
  if presence ~= before then expect_absence(room, expiries, id) end
  -- It may have left the lobby while nobody was there, or while this node was taken for dead.
  if entry ~= '' and listing and call('ZADD', lobby, 0, listing) == 1 then
    outlast(lobby, call('PEXPIRETIME', room))
  end
  if listing and entry ~= '' and #cjson.decode(entry)[1] > 0 then
    relist(room, lobby, lobby_expiry, listing, false)
  elseif listing and presence == '{}' then
    relist(room, lobby, lobby_expiry, listing, true)
  end
  if confirm == '1' then touch(room, latest) end
  if latest == version then return { 'same', presence } end
  return snapshot(room, log, version, seq)
end

function ops.peek(room)
  return { 'ok', call('HMGET', room, 'v', 'charter', 'state', 'standing', 'expiry') }
end

function ops.note(key, value, ttl)
  if value == '' then call('DEL', key) else call('SET', key, value, 'PX', ttl) end
  return 1
end

function ops.read_note(key)
  return { 'ok', call('GET', key) }
end

function ops.history(log, command, from, to)
  return { 'ok', page(command, log, from, to, PAGE, PAGE_BYTES) }
end

-- Spares the other nodes from thinking about the same turn. The commit is what makes a move happen once.
function ops.claim_thinking(room, seen)
  local latest, claimed = unpack(call('HMGET', room, 'v', 'thinker'))
  if latest ~= seen then return 0 end
  local version, thinker = string.match(claimed or '', '^(%w+) (.*)$')
  if version == latest and held_by_another(thinker) then return 0 end
  call('HSET', room, 'thinker', latest .. ' ' .. claim(THINK_MS))
  return 1
end
