-- What every node is to hear, in a stream of the last few seconds.
local NEWS_MS = 30000

function ops.tell_nodes(news, item)
  call('XADD', news, 'MINID', whole(wall() - NEWS_MS), '*', 'n', item)
  call('PEXPIRE', news, NEWS_MS)
  return 1
end

-- Also gives the last entry's id, which has gone back if a replica that was behind has taken over.
function ops.read_news(news, after)
  call('XTRIM', news, 'MINID', whole(wall() - NEWS_MS))
  local last = call('XREVRANGE', news, '+', '-', 'COUNT', 1)[1]
  return { 'ok', last and last[1] or after, page('XRANGE', news, '(' .. after, '+', PAGE, PAGE_BYTES) }
end
