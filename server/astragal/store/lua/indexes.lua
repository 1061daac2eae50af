-- A shard's indexes: timers, the lobby, results, and the quickplay queues that fall in it.
-- A queue long outlasts its offers, or a step of Redis's clock would empty it.
local OFFER_MS, QUEUE_MS = 8000, 86400000

-- Redis dates each result by its own clock.
local function oldest_result(ttl)
  return math.max(0, math.min(now(), wall()) - ttl)
end

-- Takes any number of shards' timers, a time, and how many rooms to give from each. A damaged one hides no other.
function ops.due(...)
  local given, found, shard = { ... }, {}, 0
  local horizon, counts = unpack(given, #given - 1)
  for most in string.gmatch(counts, '%d+') do
    shard = shard + 1
    local due = redis.pcall('ZRANGE', given[shard], '-inf', horizon, 'BYSCORE', 'LIMIT', 0, most, 'WITHSCORES')
    for _, part in ipairs(due) do found[#found + 1] = part end
  end
  return { 'ok', found }
end

function ops.sweep(lobby, lobby_expiry, results, results_ttl)
  call('XTRIM', results, 'MINID', whole(oldest_result(results_ttl)))
  local dead = call('ZRANGE', lobby_expiry, '-inf', whole(now()), 'BYSCORE', 'LIMIT', 0, 1000)
  if #dead > 0 then
    call('ZREM', lobby, unpack(dead))
    call('ZREM', lobby_expiry, unpack(dead))
  end
  return 1
end

-- Takes any number of shards' lobbies, and gives their first listings with a prefix, shard by shard. In the
-- first shard they begin at `from`. A damaged one hides no other.
function ops.listings(...)
  local given, found = { ... }, {}
  local shards = #given - 3
  local prefix, from, most = unpack(given, shards + 1)
  if call('EXISTS', unpack(given, 1, shards)) == 0 then return { 'ok', found } end
  local first, last = '[' .. prefix, '(' .. prefix .. '~'
  for shard = 1, shards do
    local listings = redis.pcall('ZRANGE', given[shard], shard == 1 and from or first, last, 'BYLEX', 'LIMIT', '0', most)
    for _, listing in ipairs(listings) do found[#found + 1] = listing end
    if #found >= tonumber(most) then break end
  end
  return { 'ok', found }
end

function ops.card(room)
  return { 'ok', call('HMGET', room, 'listing', 'card', 'presence') }
end

-- Only if nobody has come or gone since the caller looked. A lapsed node that is alive after all then
-- finds its entry gone, writes it afresh, and so lists the room again.
function ops.demote(room, lobby, lobby_expiry, listing, seen_presence, lapsed, hide)
  local presence, listed = unpack(call('HMGET', room, 'presence', 'listing'))
  if (presence or '') == seen_presence and listed == listing then
    set_presence(room, presence, nil, lapsed)
    if hide == '1' then call('ZREM', lobby, listing) else relist(room, lobby, lobby_expiry, listing, true) end
  end
  return 1
end

function ops.results(results, after, ttl, most, bytes)
  local oldest = oldest_result(ttl)
  local from = tonumber(string.match(after, '^%d+')) < oldest and whole(oldest) or '(' .. after
  return { 'ok', page('XRANGE', results, from, '+', most, bytes) }
end

-- A queue is a hash. For each room that waits it has a lease, the free seats, and tags of its players.
-- If it is rated, "@RATING,REACH" is among the tags.
local function offer(queue, room, ends, free, players)
  if free > 0 then
    call('HSET', queue, room, ends .. ' ' .. free .. ' ' .. players)
    outlast(queue, ends + QUEUE_MS)
  else
    call('HDEL', queue, room)
  end
end

function ops.offer(queue, room, free, players)
  offer(queue, room, whole(now() + OFFER_MS), tonumber(free), players)
  return 1
end

function ops.offers(queue)
  local offers, found = call('HGETALL', queue), {}
  for i = 1, #offers, 2 do
    if tonumber(string.match(offers[i + 1], '^%d+')) >= now() then found[#found + 1] = offers[i] end
  end
  return { 'ok', found }
end

-- The room for one quickplay request: where the player already waits, else the fullest, else a fresh one.
-- With a `rating`, only rooms whose reach it is within count, and of the fullest the nearest.
-- The ticket keeps the answer, so that a repeat gets the same, until that room has proved to be full.
function ops.pair(queue, ticket, player, fresh, seats, full, ttl, rating, reach)
  local kept = call('GET', ticket)
  if kept and kept ~= full then
    call('SET', ticket, kept, 'PX', ttl)
    return { 'ok', kept, 0 }
  end

  local best = { room = fresh, ends = whole(now() + OFFER_MS), free = tonumber(seats), players = '', gap = 0 }
  if rating ~= '' then best.players = '@' .. rating .. ',' .. reach end
  local offers, stale, own = call('HGETALL', queue), {}, nil
  for i = 1, #offers, 2 do
    local ends, free, players = string.match(offers[i + 1], '^(%d+) (%d+) (.*)$')
    local theirs, their_reach = string.match(players, '@(%-?%d+),(%d+)')
    local gap = theirs and math.abs(theirs - rating) or 0
    local better = tonumber(free) < best.free or tonumber(free) == best.free and gap < best.gap
    if offers[i] == full or tonumber(ends) < now() then
      stale[#stale + 1] = offers[i]
    elseif string.find(players, player, 1, true) then
      own = offers[i]
    elseif better and gap <= tonumber(their_reach or 0) then
      best = { room = offers[i], ends = ends, free = tonumber(free), players = players, gap = gap }
    end
  end
  call('SET', ticket, own or best.room, 'PX', ttl)
  if not own then offer(queue, best.room, best.ends, best.free - 1, best.players .. ' ' .. player) end
  if #stale > 0 then redis.pcall('HDEL', queue, unpack(stale)) end
  return { 'ok', own or best.room, own and 1 or 0 }
end
