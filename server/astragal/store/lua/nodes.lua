-- What the nodes share: their leases, a secret, and the record of when any of them was serving.
local LEASE_MS, OUTAGE_MS = 10000, 2000

function ops.beat(leases, serving, secret, new_secret)
  local kept = (tonumber(call('ZSCORE', leases, NODE)) or 0) > now()
  call('SET', secret, new_secret, 'NX')
  call('ZADD', leases, whole(now() + LEASE_MS), NODE)
  call('ZREMRANGEBYSCORE', leases, '-inf', whole(now()))
  call('PEXPIRE', leases, LEASE_MS)
  local record = call('HMGET', serving, 'last', 'outage_end')
  local live = call('ZRANGE', leases, 0, -1)
  return { 'ok', whole(now()), kept and 1 or 0, live, call('GET', secret), record[1] or '0', record[2] or '0' }
end

function ops.note_serving(serving)
  local last = tonumber(call('HGET', serving, 'last'))
  if last and now() - last > OUTAGE_MS then call('HSET', serving, 'outage_end', whole(now())) end
  call('HSET', serving, 'last', whole(now()))
  return 1
end

-- A write for WAIT to count.
function ops.probe(key)
  call('SET', key, NODE, 'PX', OUTAGE_MS)
  return 1
end

-- The thousandths of maxmemory that are in use: 0 where Redis has no such limit, evicts, or will not say.
function ops.memory()
  local info = redis.pcall('INFO', 'memory')
  if type(info) ~= 'string' or not string.find(info, 'maxmemory_policy:noeviction', 1, true) then return 0 end
  local function field(name) return tonumber(string.match(info, '\n' .. name .. ':(%d+)')) or 0 end
  if field('maxmemory') == 0 then return 0 end
  return 1000 * (field('used_memory') - field('mem_not_counted_for_evict')) / field('maxmemory')
end

function ops.retire(leases)
  call('ZREM', leases, NODE)
  return 1
end

function ops.share_secret(secret, new_secret)
  call('SET', secret, new_secret, 'NX')
  return { 'ok', whole(now()), call('GET', secret) }
end
