-- An operation is a function in `ops`. Its parameters are its keys and then its arguments, all strings.
-- Every one is safe to run twice, since a call whose reply was lost is sent again.
-- Redis does not undo a script that fails, so an operation checks first and writes last.
local ops = {}
local call, KEYS, ARGV, unpack = redis.call, KEYS, ARGV, unpack
local NODE = ARGV[1]

-- The longest that a call can be on its way, as in batcher.py.
local FLIGHT_MS = 2000

-- The nodes' time when this call was sent. Unlike Redis's own clock it never steps: see nodes.lua.
local function now()
  return tonumber(ARGV[3])
end

local millis
local function wall()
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

-- Keys expire by Redis's clock. This is late enough whether that clock stays wrong or is put right.
local function on_wall(expiry)
  local ahead = wall() - now()
  return whole(ahead > FLIGHT_MS and expiry + ahead or expiry)
end

-- An index lives as long as the last of its entries.
local function outlast(key, expiry)
  expiry = on_wall(expiry)
  if call('PEXPIRETIME', key) < tonumber(expiry) then call('PEXPIREAT', key, expiry) end
end
