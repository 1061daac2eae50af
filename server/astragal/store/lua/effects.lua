-- A commit with the effects that room/effects.py has decided on. Each has a check and then a write.

-- A node removes a room that has expired, and tells the outbox. Redis's own expiry is only a backstop.
local BACKSTOP_MS = 86400000

-- No later than the room's keys expire, so that whoever fires it then finds the room gone, and drops it.
local function set_timer(timers, id, due, expiry)
  if due == 0 then return call('ZREM', timers, id) end
  if expiry < 0 then expiry = due end
  call('ZADD', timers, whole(math.min(due, expiry + 10)), id)
  outlast(timers, expiry + 60000)
end

function ops.commit_with_effects(room, log, timers, lobby, lobby_expiry, results, expiries, outbox, relay, voided, id, effects, presence, ...)
  effects = cjson.decode(effects)
  local old_listing, old_presence, code = unpack(call('HMGET', room, 'listing', 'presence', 'code'))
  local listing = effects.lobby and effects.lobby.listing or effects.expiry and old_listing
  if effects.timer then expect(timers, 'zset') end
  if listing then expect(lobby, 'zset'); expect(lobby_expiry, 'zset') end
  if effects.result then expect(results, 'stream') end
  if effects.expiry then expect(expiries, 'zset') end
  if effects.events then expect_outbox(outbox, relay) end
  if presence ~= '' and old_presence then cjson.decode(old_presence) end
  if effects.loans and (call('HGET', room, 'v') or '') == (...) then -- Or it is a repeat, or has lost a race.
    for _, loan in ipairs(effects.loans) do
      if call('ZSCORE', voided, loan) then return { 'void' } end
    end
  end

  local reply, stored_now = ops.commit(room, log, ...)
  if not stored_now then return reply end

  local expiry = effects.expiry and effects.expiry + BACKSTOP_MS or call('PEXPIRETIME', room)
  if presence ~= '' then set_presence(room, old_presence, presence, '') end
  if effects.config then call('HSET', room, 'charter', effects.config) end
  if effects.timer then set_timer(timers, id, effects.timer, expiry) end
  if effects.lobby then
    call('HSET', room, 'card', effects.lobby.card, 'listing', listing)
    call('ZADD', lobby, 0, listing)
  end
  if listing then list(lobby, lobby_expiry, listing, old_listing, expiry) end
  if effects.result then
    call('XADD', results, '*', 'r', effects.result.card)
    outlast(results, now() + effects.result.ttl)
  end
  if effects.events then tell(outbox, relay, effects.events) end
  for player, commands in pairs(effects.told or {}) do call('HSET', room, 'told:' .. player, commands) end
  -- Last: an expiry that has passed deletes the room, and a write after that would bring a part back for good.
  if effects.expiry then
    call('HSET', room, 'expiry', whole(effects.expiry))
    call('ZADD', expiries, 'LT', whole(effects.look_at or effects.expiry), id)
    outlast(expiries, expiry)
    call('PEXPIREAT', room, on_wall(expiry))
    call('PEXPIREAT', log, on_wall(expiry))
    if code then redis.pcall('PEXPIREAT', code, on_wall(expiry)) end -- Its slot may be half moved.
  end
  return reply
end

-- For a timer that fired too soon, or whose room is gone, which has the version ''.
function ops.reset_timer(room, timers, id, version, due)
  if (call('HGET', room, 'v') or '') == version then
    set_timer(timers, id, tonumber(due), call('PEXPIRETIME', room))
  end
  return 1
end
