-- Runs a batch. ARGV has the node's id, the time by Redis's clock at which it stops waiting, the node's own time,
-- and for each operation its name, its numbers of keys and of arguments, and the arguments.

-- A network can deliver a call after its node has stopped waiting. It must then do nothing, or it would
-- change a room behind the node's back, and could overwrite what the node has sent since.
if wall() > tonumber(ARGV[2]) then return { wall(), false } end

local function parameters(key, last_key, argument, last_argument)
  if key > last_key then return unpack(ARGV, argument, last_argument) end
  return KEYS[key], parameters(key + 1, last_key, argument, last_argument)
end

-- An operation that fails harms no other.
local replies, key, at = {}, 1, 4
while ARGV[at] do
  local name, keys, arguments = unpack(ARGV, at, at + 2)
  local next_key, next_at = key + keys, at + 3 + arguments
  local ok, reply = pcall(ops[name], parameters(key, next_key - 1, at + 3, next_at - 1))
  if not ok then reply = { 'damaged', type(reply) == 'table' and reply.err or tostring(reply) } end
  replies[#replies + 1] = reply
  key, at = next_key, next_at
end
return { wall(), replies }
