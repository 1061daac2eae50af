-- A ladder's keys share a shard, so one call settles all the players of a match:
--   ratings   a hash of each player's entry, which Lua never parses
--   ladder    a sorted set of their ratings
--   rated     a sorted set of the matches that have been settled, by when they finished
local RATED_MS = 7 * 86400000

-- Takes for each player their field, the entry that was read, the next one ('' keeps it) and its rating.
-- Returns 0 if one of them has changed meanwhile.
function ops.settle(ratings, ladder, rated, match, at, ...)
  local given, settled = { ... }, call('ZSCORE', rated, match)
  expect(ladder, 'zset')
  if not settled then
    for i = 1, #given, 4 do
      if (call('HGET', ratings, given[i]) or '') ~= given[i + 1] then return 0 end
    end
    for i = 1, #given, 4 do
      if given[i + 2] ~= '' then
        call('HSET', ratings, given[i], given[i + 2])
        call('ZADD', ladder, given[i + 3], given[i])
      end
    end
  end
  call('ZADD', rated, at, match)
  -- By this match's time and not by the clock, so that a backlog after an outage finds its marks.
  call('ZREMRANGEBYSCORE', rated, '-inf', whole(at - RATED_MS))
  call('HSET', ratings, 'settled', match) -- For WAIT to count.
  return 1
end

function ops.unrate(ratings, ladder, field, entry)
  call('ZREM', ladder, field)
  return call('HSET', ratings, field, entry)
end

local function standing(ratings, ladder, field)
  local rating = call('ZSCORE', ladder, field)
  return { call('HGET', ratings, field), rating and 1 + call('ZCOUNT', ladder, '(' .. rating, '+inf') }
end

function ops.standings(ratings, ladder, ...)
  local found = {}
  for i, field in ipairs({ ... }) do found[i] = standing(ratings, ladder, field) end
  return { 'ok', found }
end

-- `most` standings from the place `first`, or else around a player. Also where they begin, and how many there are.
function ops.leaderboard(ratings, ladder, first, most, around)
  if around ~= '' then
    local place = call('ZREVRANK', ladder, around)
    if not place then return { 'absent' } end
    first = math.max(0, place - math.floor(most / 2))
  end
  local found = {}
  for i, field in ipairs(call('ZRANGE', ladder, whole(first), whole(first + most - 1), 'REV')) do
    found[i] = standing(ratings, ladder, field)
  end
  return { 'ok', found, tonumber(first), call('ZCARD', ladder) }
end

function ops.note_ladder(ladders, name)
  return call('HSET', ladders, name, '')
end

function ops.ladders(ladders)
  return { 'ok', call('HKEYS', ladders) }
end
