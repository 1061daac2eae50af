-- A room with all its history, put in at once. `history` has "VERSION SIZE UPDATE" for each entry.

local function put_whole(room, log, version, config, state, cold, history)
  call('DEL', log)
  local seq, at = 0, 1
  while at <= #history do
    local entry_version, size, from = string.match(history, '^(%w+) (%d+) ()', at)
    seq, at = seq + 1, from + size
    call('XADD', log, seq .. '-0', 'v', entry_version, 'u', string.sub(history, from, at - 1))
  end
  call('HSET', room, 'v', version, 'charter', config, 'state', state, 'standing', cold)
  redis.pcall('SPUBLISH', room, '') -- From nobody, so that this node hears it too.
end

function ops.rewrite(room, log, parent, version, ...)
  local latest = call('HGET', room, 'v')
  if latest == version then
    touch(room, version)
    return 1
  end
  if latest ~= parent then return 0 end
  put_whole(room, log, version, ...)
  local expiry = call('PEXPIRETIME', room)
  if expiry > 0 then call('PEXPIREAT', log, whole(expiry)) end
  return 1
end

-- The rest is for the archive. An archived room's tombstone keeps its members' presence, and in `ticket` a permit.

function ops.tombstone(room)
  return { 'ok', call('HGET', room, 'tomb') }
end

function ops.permit(room, log, tomb, version, fresh)
  if call('EXISTS', room) == 0 then bury(room, tomb, version) end
  local latest, found = unpack(call('HMGET', room, 'v', 'tomb'))
  if latest and call('EXISTS', log) + call('HEXISTS', room, 'charter') + call('HEXISTS', room, 'state') < 3 then
    error('part of the room is missing', 0) -- Or its reader would go back and forth between the stores.
  end
  if found ~= 'archived' then return { 'ok', latest and '' } end
  call('HSETNX', room, 'ticket', fresh)
  return { 'ok', call('HGET', room, 'ticket') }
end

function ops.restore(room, log, expiries, id, permit, expiry, look_at, ...)
  if call('HGET', room, 'ticket') ~= permit then return 0 end
  expect(expiries, 'zset')
  put_whole(room, log, ...)
  call('HSET', room, 'expiry', expiry)
  call('HDEL', room, 'tomb', 'last', 'ticket')
  call('ZADD', expiries, look_at, id)
  outlast(expiries, expiry + BACKSTOP_MS)
  call('PEXPIREAT', room, on_wall(expiry + BACKSTOP_MS))
  call('PEXPIREAT', log, on_wall(expiry + BACKSTOP_MS))
  return 1
end

function ops.end_archived(room, outbox, relay, version, events, tomb)
  local latest, found, last = unpack(call('HMGET', room, 'v', 'tomb', 'last'))
  if latest then return 0 end
  if found and (found ~= 'archived' or version ~= '*' and version ~= last) then
    call('HSET', room, 'tomb', found) -- For WAIT to count.
    return 1
  end
  events = cjson.decode(events)
  expect_outbox(outbox, relay)
  call('DEL', room)
  bury(room, tomb, version)
  tell(outbox, relay, events)
  redis.pcall('SPUBLISH', room, '')
  return 1
end

-- The search only spares the nodes most rooms: whoever looks at one reads its state properly.
function ops.look_at_finished(room, expiries, id)
  local cold, state = unpack(redis.pcall('HMGET', room, 'standing', 'state'))
  if string.find((cold or '') .. (state or ''), '"status":"finished"', 1, true) then
    call('ZADD', expiries, 'LT', whole(now()), id)
    outlast(expiries, call('PEXPIRETIME', room))
  end
  return 1
end
