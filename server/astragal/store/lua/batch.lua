-- ARGV has the node's id, the time at which it stops waiting, and each operation's name and arguments.
-- A network can deliver a call later than that. It must then do nothing, or it would change a room
-- behind its node's back, and could overwrite what the node has sent since.
if now() > tonumber(ARGV[2]) then return { now(), false } end

-- An operation that fails harms no other.
local replies, done, k, a = {}, 0, 0, 3
while ARGV[a] do
  local op = ops[ARGV[a]]
  local ok, reply = pcall(op.run, k, a)
  done = done + 1
  replies[done] = ok and reply or { 'damaged', type(reply) == 'table' and reply.err or tostring(reply) }
  k, a = k + (op.keys or ARGV[a + 1]), a + 1 + op.args
end
return { now(), replies }
