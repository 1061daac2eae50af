-- Short codes, and the count of wrong guesses at them.

-- The room's code. If it has none, `fresh` becomes it, unless another room has that.
function ops.code(room, fresh_key, id, fresh)
  local version, kept = unpack(call('HMGET', room, 'v', 'code'))
  if not version then return { 'ok', false } end
  if kept then
    touch(room, version)
  elseif call('SET', fresh_key, id, 'NX', 'PXAT', whole(call('PEXPIRETIME', room))) then
    kept = fresh_key
    call('HSET', room, 'code', kept)
  end
  return { 'ok', kept and string.sub(kept, -#fresh) }
end

function ops.room_of_code(code)
  return { 'ok', call('GET', code) }
end

-- Returns 0 once the guess is counted, or else the milliseconds until one can be.
function ops.count_guess(guesses, guess, most, window)
  call('ZREMRANGEBYSCORE', guesses, '-inf', whole(now()))
  if not call('ZSCORE', guesses, guess) and call('ZCARD', guesses) >= tonumber(most) then
    return math.min(window, call('ZRANGE', guesses, 0, 0, 'WITHSCORES')[2] - now())
  end
  call('ZADD', guesses, whole(now() + window), guess)
  call('PEXPIRE', guesses, window)
  return 0
end

function ops.forget_guess(guesses, guess)
  return call('ZREM', guesses, guess)
end
