-- What is kept of a player, in their shard:
--   ban, mute       the reason, for as long as it lasts
--   name            the name that they last had
--   unfinished      their rooms, scored by when their seat last changed
--   finished        their rooms, scored by when each finished
--   left            the latest rooms in which they had a seat and have none now. Their name is still in those.
--   erased          when they were erased
--   erasing         the rooms that they had then. One that was in play is erased when it finishes.
local MOST_LEFT = 100

local function keep_for(key, ttl)
  if call('PEXPIRETIME', key) < wall() + ttl then call('PEXPIRE', key, ttl) end
end

function ops.restrict(key, reason, ttl)
  if ttl == '0' then call('SET', key, reason) else call('SET', key, reason, 'PX', ttl) end
  return 1
end

function ops.restriction(key)
  local ends = call('PEXPIRETIME', key)
  return { 'ok', call('GET', key), ends < 0 and -1 or math.max(ends - wall(), 0) }
end

-- Anyone can be a guest, so a guest's name is kept only once they have sat. So is an erased player's.
function ops.greet(ban, name, erased, given, is_guest, ttl)
  if call('EXISTS', ban) == 0 then
    if call('EXISTS', name) == 1 or is_guest == '0' and call('EXISTS', erased) == 0 then
      call('SET', name, given, 'PX', ttl)
    end
  end
  return ops.restriction(ban)
end

-- Whether what a room held of the player at this time is to be erased.
function ops.is_erased(erased, erasing, room, at)
  local since = call('GET', erased)
  return since and (tonumber(at) <= tonumber(since) or call('ZSCORE', erasing, room)) and 1 or 0
end

-- Notes that at the time `at` the room was in `place` for the player. Notes may come late, twice and in any order:
-- the newest stands. Returns whether the room is to be erased.
function ops.place_room(unfinished, finished, left, name, erased, erasing, room, place, at, given, ttl)
  for _, key in ipairs({ unfinished, finished, left, erasing }) do expect(key, 'zset') end
  local function drop(key)
    if (tonumber(call('ZSCORE', key, room)) or 0) <= tonumber(at) then call('ZREM', key, room) end
  end
  local function add(key, flag)
    call('ZADD', key, flag, at, room)
    keep_for(key, ttl)
  end
  local is_erased = ops.is_erased(erased, erasing, room, at)
  local unended = place == 'seated' or place == 'still_seated'
  if not unended then drop(unfinished) end

  if place == 'gone' then
    drop(finished)
    return 0
  elseif is_erased == 1 then
    add(erasing, 'NX')
    if not unended or tonumber(at) <= tonumber(call('GET', erased)) then return 1 end
  elseif given ~= '' then
    call('SET', name, given, 'NX')
    keep_for(name, ttl)
  end
  if place == 'finished' then
    add(finished, 'GT')
  elseif place == 'left' then
    add(left, 'GT')
    call('ZREMRANGEBYRANK', left, 0, -MOST_LEFT - 1)
  elseif not call('ZSCORE', finished, room) then
    add(unfinished, place == 'seated' and 'GT' or 'NX')
  end
  return 0
end

-- Members and their scores, from the highest: all that have this score, and `most` below it.
function ops.rooms_from(rooms, score, most)
  local tied = call('ZRANGE', rooms, score, score, 'BYSCORE', 'REV', 'WITHSCORES')
  local below = call('ZRANGE', rooms, '(' .. score, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, most, 'WITHSCORES')
  return { 'ok', tied, below }
end

function ops.erase_player(unfinished, finished, left, name, erased, erasing, at, ttl)
  local since = tonumber(call('GET', erased)) or 0
  call('ZUNIONSTORE', erasing, 4, erasing, unfinished, finished, left, 'AGGREGATE', 'MAX')
  keep_for(erasing, ttl)
  call('SET', erased, whole(math.max(since, at)))
  call('DEL', unfinished, finished, left, name)
  return 1
end

function ops.replace_card(room, old, new)
  if call('HGET', room, 'card') ~= old then return 0 end
  call('HSET', room, 'card', new)
  return 1
end
