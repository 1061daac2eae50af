-- A shard's outbox is a stream with an entry for each event: its type in t, and its JSON in e. The hash `relay` holds
--   last      the id of the latest entry
--   trimmed   the id of the latest one to have been dropped
--   c:NAME    "PLACE FAILURES UNTIL NODE": the last entry that a consumer has had, and who may serve it until when
--   a:NAME    how many events it has set aside. The stream `aside` has the last few.
-- Trimming is what bounds them. They expire only when they have long been abandoned.
local OUTBOX_MS, RELAY_LEASE_MS, BATCH, BATCH_BYTES, ASIDE_KEPT = 400 * 86400000, 2000, 64, 128 * 1024, 16

local function precedes(id, other)
  local time, count = string.match(id, '(%d+)-(%d+)')
  local other_time, other_count = string.match(other, '(%d+)-(%d+)')
  if time ~= other_time then return tonumber(time) < tonumber(other_time) end
  return tonumber(count) < tonumber(other_count)
end

local function expect_outbox(outbox, relay)
  expect(outbox, 'stream')
  expect(relay, 'hash')
end

local function tell(outbox, relay, events)
  for _, event in ipairs(events) do
    call('HSET', relay, 'last', call('XADD', outbox, '*', 't', event[1], 'e', event[2]))
  end
  outlast(outbox, now() + OUTBOX_MS)
  outlast(relay, now() + OUTBOX_MS)
end

local function keep_place(relay, name, place, failures, lease, node)
  call('HSET', relay, 'c:' .. name, table.concat({ place, failures, whole(now() + lease), node }, ' '))
end

-- The consumer's next events, if it is this node's to serve. Those that it does not want are passed over here.
local function take(outbox, relay, consumer, stored, trimmed, busy)
  local place, failures, ends, node = string.match(stored, '^(%S+) (%d+) (%d+) (%S+)$')
  local first = call('XRANGE', outbox, '(' .. place, '+', 'COUNT', 1)[1]
  local lag = first and math.max(0, wall() - string.match(first[1], '^%d+')) or 0
  if node ~= NODE and (busy or tonumber(ends) > now()) then return { lag } end
  if busy then
    keep_place(relay, consumer.name, place, failures, RELAY_LEASE_MS, NODE)
    return { lag }
  end
  local wanted, through, missed = {}, place, precedes(place, trimmed)
  for _, entry in ipairs(page('XRANGE', outbox, '(' .. place, '+', BATCH, BATCH_BYTES)) do
    through = entry[1]
    if consumer.types[entry[2][2]] then wanted[#wanted + 1] = { entry[1], entry[2][4] } end
  end
  if #wanted == 0 and not missed then
    keep_place(relay, consumer.name, through, failures, 0, '-')
    return { lag }
  end
  keep_place(relay, consumer.name, place, failures, RELAY_LEASE_MS, NODE)
  return { lag, tonumber(failures), missed and trimmed, place, through, wanted }
end

local function poll(outbox, relay, shard, consumers, fields, busy, found)
  local stored = call('HMGET', relay, unpack(fields))
  local last, trimmed = stored[1] or '0-0', stored[2] or '0-0'
  for number, consumer in ipairs(consumers) do
    local own = stored[2 + number]
    if not own then
      local had = consumer.since and call('XREVRANGE', outbox, whole(consumer.since - now() + wall()), '-', 'COUNT', 1)[1]
      own = (had and had[1] or trimmed) .. ' 0 0 -'
      call('HSET', relay, 'c:' .. consumer.name, own)
      outlast(relay, now() + OUTBOX_MS)
    end
    if string.sub(own, 1, #last + 1) ~= last .. ' ' and precedes(own, last) then
      found[#found + 1] = { shard, number, take(outbox, relay, consumer, own, trimmed, busy[shard .. ' ' .. number]) }
    end
  end
end

-- Takes any number of shards' outbox and relay, the consumers, and which of them this node is serving already.
-- A new consumer starts at the oldest event, or with `since` at that time. A damaged shard hides no other.
function ops.poll_outboxes(...)
  local given, found, fields = { ... }, {}, { 'last', 'trimmed' }
  local consumers, busy = cjson.decode(given[#given - 1]), cjson.decode(given[#given])
  for number, consumer in ipairs(consumers) do fields[2 + number] = 'c:' .. consumer.name end
  for shard = 1, #given / 2 - 1 do
    pcall(poll, given[2 * shard - 1], given[2 * shard], shard, consumers, fields, busy, found)
  end
  return { 'ok', found }
end

-- The consumer has had everything through `place`, and nobody is to serve it for `pause` milliseconds.
function ops.advance(relay, aside, name, place, failures, pause, set_aside)
  local stored = call('HGET', relay, 'c:' .. name)
  if not stored or precedes(place, stored) then return 1 end -- Another node has gone further meanwhile.
  if set_aside ~= '' and precedes(stored, place) then
    call('XADD', aside, 'MAXLEN', ASIDE_KEPT, '*', 'a', set_aside)
    call('HINCRBY', relay, 'a:' .. name, 1)
    outlast(aside, now() + OUTBOX_MS)
  end
  keep_place(relay, name, place, failures, tonumber(pause), '-')
  return 1
end

-- Drops the events that are older than `ttl`, once the consumers that follow have had them.
function ops.trim_outbox(outbox, relay, ttl, ...)
  local through = whole(math.max(0, math.min(now(), wall()) - ttl)) .. '-0'
  for _, name in ipairs({ ... }) do
    local place = string.match(call('HGET', relay, 'c:' .. name) or '0-0', '^%S+')
    if precedes(place, through) then through = place end
  end
  local entry = call('XREVRANGE', outbox, through, '-', 'COUNT', 1)[1]
  if entry then
    call('HSET', relay, 'trimmed', entry[1])
    call('XTRIM', outbox, 'MINID', entry[1])
    call('XDEL', outbox, entry[1])
  end
  return 1
end

-- The entries that follow `after`, and the last to have been dropped. With `confirm` it writes, for WAIT to count.
function ops.read_outbox(outbox, relay, after, most, bytes, confirm)
  local entries = page('XRANGE', outbox, '(' .. after, '+', most, bytes)
  local last, trimmed = unpack(call('HMGET', relay, 'last', 'trimmed'))
  if confirm == '1' and last and #entries > 0 then call('HSET', relay, 'last', last) end
  return { 'ok', trimmed or '0-0', entries }
end

function ops.consumer_place(relay, name)
  return { 'ok', call('HGET', relay, 'c:' .. name) }
end

function ops.read_aside(relay, aside)
  return { 'ok', call('HGETALL', relay), call('XRANGE', aside, '-', '+') }
end
