-- A shard's indexes: timers, the lobby, results, and the quickplay queues that fall in it.
local OFFER_MS = 8000

-- Takes a count of shards, a time, and how many rooms to give from each. A damaged shard hides no other.
ops.due = { args = 3, run = function(k, a)
  local found = {}
  for most in string.gmatch(ARGV[a + 3], '%d+') do
    k = k + 1
    local due = redis.pcall('ZRANGE', KEYS[k], '-inf', ARGV[a + 2], 'BYSCORE', 'LIMIT', 0, most, 'WITHSCORES')
    for _, part in ipairs(due) do found[#found + 1] = part end
  end
  return { 'ok', found }
end }

ops.drop_timer = { keys = 2, args = 1, run = function(k, a)
  if call('EXISTS', KEYS[k + 1]) == 0 then call('ZREM', KEYS[k + 2], ARGV[a + 1]) end
  return 1
end }

ops.sweep = { keys = 3, args = 1, run = function(k, a)
  call('XTRIM', KEYS[k + 3], 'MINID', whole(math.max(0, now() - ARGV[a + 1])))
  local dead = call('ZRANGE', KEYS[k + 2], '-inf', whole(now()), 'BYSCORE', 'LIMIT', 0, 1000)
  if #dead > 0 then
    call('ZREM', KEYS[k + 1], unpack(dead))
    call('ZREM', KEYS[k + 2], unpack(dead))
  end
  return 1
end }

ops.listings = { keys = 1, args = 3, run = function(k, a)
  return { 'ok', call('ZRANGE', KEYS[k + 1], ARGV[a + 1], ARGV[a + 2], 'BYLEX', 'LIMIT', 0, ARGV[a + 3]) }
end }

ops.card = { keys = 1, args = 0, run = function(k)
  return { 'ok', call('HMGET', KEYS[k + 1], 'listing', 'card', 'presence') }
end }

-- Only if nobody has come or gone since the caller looked. A lapsed node that is alive after all then
-- finds its entry gone, writes it afresh, and so lists the room again.
ops.unlist = { keys = 2, args = 3, run = function(k, a)
  local presence = call('HGET', KEYS[k + 1], 'presence')
  if (presence or '') == ARGV[a + 2] then
    attend(KEYS[k + 1], presence, nil, ARGV[a + 3])
    call('ZREM', KEYS[k + 2], ARGV[a + 1])
  end
  return 1
end }

ops.results = { keys = 1, args = 3, run = function(k, a)
  local oldest = math.max(0, now() - ARGV[a + 2])
  local from = tonumber(string.match(ARGV[a + 1], '^%d+')) < oldest and whole(oldest) or '(' .. ARGV[a + 1]
  return { 'ok', call('XRANGE', KEYS[k + 1], from, '+', 'COUNT', ARGV[a + 3]) }
end }

-- A queue is a hash. For each room that waits it has a lease, the free seats, and tags of its players.
local function offer(queue, room, ends, free, players)
  if free > 0 then
    call('HSET', queue, room, ends .. ' ' .. free .. ' ' .. players)
    outlast(queue, ends)
  else
    call('HDEL', queue, room)
  end
end

ops.offer = { keys = 1, args = 3, run = function(k, a)
  offer(KEYS[k + 1], ARGV[a + 1], whole(now() + OFFER_MS), tonumber(ARGV[a + 2]), ARGV[a + 3])
  return 1
end }

-- The room for one quickplay request: where the player already waits, else the fullest, else a fresh one.
-- The ticket keeps the answer, so that a repeat gets the same, until that room has proved to be full.
ops.pair = { keys = 2, args = 5, run = function(k, a)
  local queue, ticket = KEYS[k + 1], KEYS[k + 2]
  local player, fresh, seats, full, ttl = unpack(ARGV, a + 1, a + 5)
  local kept = call('GET', ticket)
  if kept and kept ~= full then
    call('SET', ticket, kept, 'PX', ttl)
    return { 'ok', kept, 0 }
  end

  local best = { room = fresh, ends = whole(now() + OFFER_MS), free = tonumber(seats), players = '' }
  local offers, stale, own = call('HGETALL', queue), {}, nil
  for i = 1, #offers, 2 do
    local ends, free, players = string.match(offers[i + 1], '^(%d+) (%d+) (.*)$')
    if offers[i] == full or tonumber(ends) < now() then
      stale[#stale + 1] = offers[i]
    elseif string.find(players, player, 1, true) then
      own = offers[i]
    elseif tonumber(free) < best.free then
      best = { room = offers[i], ends = ends, free = tonumber(free), players = players }
    end
  end
  call('SET', ticket, own or best.room, 'PX', ttl)
  if not own then offer(queue, best.room, best.ends, best.free - 1, best.players .. ' ' .. player) end
  if #stale > 0 then redis.pcall('HDEL', queue, unpack(stale)) end
  return { 'ok', own or best.room, own and 1 or 0 }
end }
