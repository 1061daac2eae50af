-- An operation is a function in `ops`. Its parameters are its keys and then its arguments, all strings.
-- Every one is safe to run twice, since a call whose reply was lost is sent again.
-- Redis does not undo a script that fails, so an operation checks first and writes last.
local ops = {}
local call, KEYS, ARGV, unpack = redis.call, KEYS, ARGV, unpack
local NODE = ARGV[1]

local millis
local function now()
  if not millis then
    local time = call('TIME')
    millis = time[1] * 1000 + math.floor(time[2] / 1000)
  end
  return millis
end

local function whole(number)
  return string.format('%.0f', number)
end

local function expect(key, kind)
  local found = call('TYPE', key).ok
  if found ~= kind and found ~= 'none' then error('a ' .. found .. ' where a ' .. kind .. ' belongs', 0) end
end

-- A stream's entries, by XRANGE or XREVRANGE, until there are `most` or their last fields come to `bytes`.
local function page(command, stream, from, to, most, bytes)
  local found, step = {}, 8
  most, bytes = tonumber(most), tonumber(bytes)
  while true do
    local entries = call(command, stream, from, to, 'COUNT', step)
    for _, entry in ipairs(entries) do
      found[#found + 1] = entry
      bytes = bytes - #entry[2][#entry[2]]
      if bytes <= 0 or #found == most then return found end
    end
    if #entries < step then return found end
    from, step = '(' .. entries[step][1], 32
  end
end

-- An index lives as long as the last of its entries.
local function outlast(key, expiry)
  if call('PEXPIRETIME', key) < tonumber(expiry) then call('PEXPIREAT', key, whole(expiry)) end
end
