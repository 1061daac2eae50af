-- What the nodes share: the time, their leases, a secret, and the record of when any of them was serving.
local LEASE_MS, OUTAGE_MS = 10000, 2000
-- Long after the last lease, or a step of Redis's clock would end them all.
local LEASES_KEY_MS = 30 * 86400000

-- The nodes keep the time, on their monotonic clocks, and the one that is furthest on is right. Redis's clock
-- only measures from one call to the next, and is not believed if it gives more than a call's flight explains.
-- A node that has just started has only its machine's clock, which may be wrong too.
local function agree_on_time(serving, just_started)
  local last, last_wall = unpack(call('HMGET', serving, 'time', 'wall'))
  last = tonumber(last)
  local time = last and last + wall() - last_wall or wall()
  local function strays_from(least) return time < least or time > least + FLIGHT_MS end
  if just_started ~= '1' then
    local least = math.max(last or 0, now())
    if strays_from(least) then time = least end
  elseif last and strays_from(last) then
    -- Nobody has kept the time. Of the two clocks, take the earlier, unless that has gone back.
    local earlier, later = math.min(now(), wall()), math.max(now(), wall())
    time = earlier >= last and earlier or math.max(later, last)
  end
  call('HSET', serving, 'time', whole(time), 'wall', whole(wall()))
  return time
end

function ops.beat(leases, serving, secret, new_secret, just_started)
  local time = agree_on_time(serving, just_started)
  local kept = (tonumber(call('ZSCORE', leases, NODE)) or 0) > time
  call('SET', secret, new_secret, 'NX')
  call('ZADD', leases, whole(time + LEASE_MS), NODE)
  call('ZREMRANGEBYSCORE', leases, '-inf', whole(time))
  call('PEXPIRE', leases, whole(LEASES_KEY_MS))
  local record = call('HMGET', serving, 'last', 'outage_end')
  local live = call('ZRANGE', leases, 0, -1)
  return { 'ok', whole(time), kept and 1 or 0, live, call('GET', secret), record[1] or '0', record[2] or '0' }
end

-- A node's id begins with the format that it stores. Rooms that the newer write stand still on the older.
local function upgrade_under_way(leases, time)
  for _, node in ipairs(call('ZRANGE', leases, whole(time), '+inf', 'BYSCORE')) do
    if string.match(node, '^%d+%-') ~= string.match(NODE, '^%d+%-') then return true end
  end
  return false
end

function ops.note_serving(serving, leases)
  local time, last = agree_on_time(serving), tonumber(call('HGET', serving, 'last'))
  if last and time - last > OUTAGE_MS or upgrade_under_way(leases, time) then
    call('HSET', serving, 'outage_end', whole(time))
  end
  call('HSET', serving, 'last', whole(time))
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

function ops.report_load(loads, leases, load)
  for _, node in ipairs(call('HKEYS', loads)) do
    if not call('ZSCORE', leases, node) then call('HDEL', loads, node) end
  end
  call('HSET', loads, NODE, load)
  return call('PEXPIRE', loads, LEASE_MS)
end

function ops.loads(loads, leases)
  local found = {}
  for number, node in ipairs(call('ZRANGE', leases, whole(now()), '+inf', 'BYSCORE')) do
    found[number] = { node, call('HGET', loads, node) or '{}' }
  end
  return { 'ok', found }
end

function ops.retire(leases)
  call('ZREM', leases, NODE)
  return 1
end

function ops.share_secret(serving, secret, new_secret)
  call('SET', secret, new_secret, 'NX')
  return { 'ok', whole(agree_on_time(serving, '1')), call('GET', secret) }
end
