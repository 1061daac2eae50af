-- What the nodes share: their leases, a secret, and the record of when any of them was serving.
local LEASE_MS, OUTAGE_MS = 10000, 2000

ops.beat = { keys = 3, args = 1, run = function(k, a)
  local leases, serving, secret = unpack(KEYS, k + 1, k + 3)
  local kept = (tonumber(call('ZSCORE', leases, NODE)) or 0) > now()
  call('SET', secret, ARGV[a + 1], 'NX')
  call('ZADD', leases, whole(now() + LEASE_MS), NODE)
  call('ZREMRANGEBYSCORE', leases, '-inf', whole(now()))
  call('PEXPIRE', leases, LEASE_MS)
  local record = call('HMGET', serving, 'last', 'outage_end')
  local live = call('ZRANGE', leases, 0, -1)
  return { 'ok', whole(now()), kept and 1 or 0, live, call('GET', secret), record[1] or '0', record[2] or '0' }
end }

ops.note_serving = { keys = 1, args = 0, run = function(k)
  local last = tonumber(call('HGET', KEYS[k + 1], 'last'))
  if last and now() - last > OUTAGE_MS then call('HSET', KEYS[k + 1], 'outage_end', whole(now())) end
  call('HSET', KEYS[k + 1], 'last', whole(now()))
  return 1
end }

-- A write for WAIT to count.
ops.probe = { keys = 1, args = 0, run = function(k)
  call('SET', KEYS[k + 1], NODE, 'PX', OUTAGE_MS)
  return 1
end }

ops.retire = { keys = 1, args = 0, run = function(k)
  call('ZREM', KEYS[k + 1], NODE)
  return 1
end }

ops.share_secret = { keys = 1, args = 1, run = function(k, a)
  call('SET', KEYS[k + 1], ARGV[a + 1], 'NX')
  return { 'ok', whole(now()), call('GET', KEYS[k + 1]) }
end }
