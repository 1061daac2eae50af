-- What makes a request with an idempotency key act once. Its hash holds:
--   fingerprint     what was asked
--   nonce           which its effect is keyed with, so that a key that is used again after its day is new
--   status, body    its answer, once there is one
local DAY_MS = 86400000

function ops.begin_request(request, fingerprint, nonce)
  local known = call('HMGET', request, 'fingerprint', 'nonce', 'status', 'body')
  if not known[1] then known = { fingerprint, nonce, false, false } end
  call('HSET', request, 'fingerprint', known[1], 'nonce', known[2])
  call('PEXPIRE', request, DAY_MS, 'NX')
  return { 'ok', known }
end

-- The first answer stands, unless it is a refusal and an attempt beside it went through after all.
function ops.answer_request(request, nonce, status, body)
  local known, first = unpack(call('HMGET', request, 'nonce', 'status'))
  if known ~= nonce then return 0 end
  if not first and status == '400' then return call('DEL', request) end
  if first and (tonumber(first) < 400 or tonumber(status) >= 400) then return 0 end
  return call('HSET', request, 'status', status, 'body', body)
end

-- commit_with_effects, unless another commit or a refusal has this receipt. The last argument is "SEQ VERSION".
function ops.commit_once(receipt, ...)
  local arguments = { ... }
  local proof = table.remove(arguments)
  if (call('GET', receipt) or proof) ~= proof then return { 'repeat' } end
  local reply = ops.commit_with_effects(unpack(arguments))
  if reply == 1 then call('SET', receipt, proof, 'PX', DAY_MS) end
  return reply
end

-- Gives the receipt to a refusal, unless it is taken, and returns what has it.
function ops.spend_receipt(receipt, refusal)
  local outcome = call('GET', receipt) or refusal
  call('SET', receipt, outcome, 'PX', DAY_MS) -- Even if it is there, for WAIT to count.
  return { 'ok', outcome }
end
