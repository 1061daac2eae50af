-- A room's place in the lobby's index: "STATUS|GAME|ID", with "idle_" in front while none of its players is there.

local function list(lobby, lobby_expiry, listing, old_listing, expiry)
  call('ZADD', lobby_expiry, whole(expiry), listing)
  outlast(lobby, expiry)
  outlast(lobby_expiry, expiry)
  if old_listing and old_listing ~= listing then
    call('ZREM', lobby, old_listing)
    call('ZREM', lobby_expiry, old_listing)
  end
end

local function relist(room, lobby, lobby_expiry, listing, idle)
  local status, rest = string.match((string.gsub(listing, '^idle_', '')), '^(%a+)(|.*)$')
  if status ~= 'waiting' and status ~= 'playing' then return end
  local wanted = (idle and 'idle_' or '') .. status .. rest
  local expiry = call('PEXPIRETIME', room)
  if wanted == listing or expiry < 0 then return end
  call('ZADD', lobby, 0, wanted)
  list(lobby, lobby_expiry, wanted, listing, expiry)
  call('HSET', room, 'listing', wanted)
end
