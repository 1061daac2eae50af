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
  redis.pcall('SPUBLISH', room, NODE)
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
