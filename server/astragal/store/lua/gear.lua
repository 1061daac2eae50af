-- A player's hash `gear` has a field for each game, which Lua never parses. A shard's `voided` has the loans that
-- none of its rooms may take any more, which commit_with_effects checks.
local VOID_MS, GRANT_MS = 30 * 86400000, 2 * 86400000

function ops.read_gear(gear, game)
  return { 'ok', call('HGET', gear, game) }
end

-- Stores `new` if `old` is still there, where '' is nothing. If not, it returns 0.
function ops.swap_gear(gear, game, old, new)
  if (call('HGET', gear, game) or '') ~= old then return 0 end
  if new == '' then call('HDEL', gear, game) else call('HSET', gear, game, new) end
  return 1
end

-- The same, unless it has been done under this receipt.
function ops.swap_gear_once(receipt, ...)
  if not call('GET', receipt) and ops.swap_gear(...) == 0 then return 0 end
  call('SET', receipt, 1, 'PX', GRANT_MS)
  return 1
end

function ops.erase_gear(gear)
  return call('DEL', gear)
end

function ops.void_loan(voided, loan)
  call('ZREMRANGEBYSCORE', voided, '-inf', whole(now() - VOID_MS))
  call('ZADD', voided, whole(now()), loan)
  outlast(voided, now() + VOID_MS)
  return 1
end
