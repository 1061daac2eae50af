-- How a room leaves Redis. A shard's `expiries` says when a node is to look at each room.
local LOOK_AGAIN_MS, TOMBSTONE_MS = 10000, 30 * 86400000

-- A tombstone is the room's hash with the reason in `tomb`, and its last version in `last`. An expired room has
-- one only so that the archive does not report it a second time.
local function bury(room, tomb, version)
  call('HSET', room, 'tomb', tomb, 'last', version)
  call('PEXPIRE', room, whole(tomb == 'expired' and 600000 or TOMBSTONE_MS))
end

-- Takes any number of shards' expiries, and how many rooms to give from each. Those are put off for a while, so
-- that other nodes leave them alone, and so that they come up again if this one fails.
function ops.claim_expiries(...)
  local given, found = { ... }, {}
  for shard = 1, #given - 1 do
    for _, id in ipairs(redis.pcall('ZRANGE', given[shard], '-inf', whole(now()), 'BYSCORE', 'LIMIT', 0, given[#given])) do
      call('ZADD', given[shard], whole(now() + LOOK_AGAIN_MS), id)
      found[#found + 1] = id
    end
  end
  return { 'ok', found }
end

-- For a room that was looked at too soon, or that is gone, which has the version ''.
function ops.look_at(room, expiries, id, version, time)
  if (call('HGET', room, 'v') or '') ~= version then return 1 end
  if version == '' then return call('ZREM', expiries, id) end
  call('ZADD', expiries, time, id)
  outlast(expiries, call('PEXPIRETIME', room))
  return 1
end

-- As `look_at`, for a room in play, if nobody has come or gone either. Each of `turns` is a player, how many
-- commands they have sent, and the event for them.
function ops.remind(room, expiries, outbox, relay, id, version, presence, time, turns)
  local latest, stored = unpack(call('HMGET', room, 'v', 'presence'))
  if latest ~= version or (stored or '') ~= presence then return 0 end
  expect_outbox(outbox, relay)
  for _, turn in ipairs(cjson.decode(turns)) do
    local player, commands, event = unpack(turn)
    if tonumber(call('HGET', room, 'told:' .. player)) ~= commands then
      call('HSET', room, 'told:' .. player, commands)
      tell(outbox, relay, { event })
    end
  end
  return ops.look_at(room, expiries, id, version, time)
end

-- Removes the room if it still has this version; with '*', however damaged it is.
function ops.remove(room, log, timers, lobby, lobby_expiry, expiries, outbox, relay, id, version, events, tomb)
  local stored = redis.pcall('HMGET', room, 'v', 'listing', 'code', 'last', 'tomb', 'presence', 'alone')
  local latest, listing, code, last, buried, presence, alone = unpack(stored)
  if last == version and buried == tomb then
    call('HSET', room, 'last', last) -- For WAIT to count.
    return 1
  end
  if version ~= '*' and latest ~= version or last or call('EXISTS', room, log) == 0 then return 0 end
  if tomb == 'archived' and call('ZSCORE', timers, id) then return 0 end -- It still has something to do.
  events = cjson.decode(events)
  expect_outbox(outbox, relay)

  if listing then
    redis.pcall('ZREM', lobby, listing)
    redis.pcall('ZREM', lobby_expiry, listing)
  end
  if code then redis.pcall('DEL', code) end -- Its slot may be half moved.
  redis.pcall('ZREM', timers, id)
  redis.pcall('ZREM', expiries, id)
  call('DEL', room, log)
  if tomb ~= '' then bury(room, tomb, version) end
  if tomb == 'archived' and presence and presence ~= '{}' then call('HSET', room, 'presence', presence, 'alone', alone or '') end
  if #events > 0 then tell(outbox, relay, events) end
  redis.pcall('SPUBLISH', room, NODE)
  return 1
end
