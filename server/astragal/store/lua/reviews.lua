-- A room's review. Until it is written, its key holds the claim of whoever is writing it.

-- Takes or renews the claim if it can. Returns what the key then holds.
function ops.claim_review(review, claim, lease)
  local held = call('GET', review)
  if held and held ~= claim then return { 'ok', held } end
  call('SET', review, claim, 'PX', lease)
  return { 'ok', claim }
end

function ops.keep_review(review, text, ttl)
  call('SET', review, text, 'PX', ttl)
  return 1
end

function ops.give_up_review(review, claim)
  return call('GET', review) == claim and call('DEL', review) or 0
end
