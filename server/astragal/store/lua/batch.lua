-- After the node's id, ARGV has each operation's name and arguments. One that fails harms no other.
local replies, k, a = {}, 0, 2
while a <= #ARGV do
  local op = ops[ARGV[a]]
  local ok, reply = pcall(op.run, k, a)
  replies[#replies + 1] = ok and reply or { 'damaged', type(reply) == 'table' and reply.err or tostring(reply) }
  k, a = k + op.keys, a + 1 + op.args
end
return replies
