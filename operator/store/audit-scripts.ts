/**
 * A namespace has two streams: `routine` for reads that ran, and `notable` for all else. An entry's `json` is the
 * record, and its `review` names its field in the review queue. `cb4a:journal:bytes` has the size of each namespace.
 */
export const auditKeys = (namespace: string) => ({
  routine: `cb4a:journal:${namespace}:routine`,
  notable: `cb4a:journal:${namespace}:notable`,
  queue: `cb4a:review:${namespace}`,
  bytes: "cb4a:journal:bytes",
  dropped: "cb4a:review-dropped",
});

/** What Redis spends on an entry besides its text. */
const OVERHEAD_BYTES = 100;

/** Drops the oldest entries, routine ones first, then appends. Gives -1 for a batch that it has had before. */
export const APPEND = `
local routine, notable, queue, sizes, dropped, batch = unpack(KEYS)
local namespace, own_budget, shared_budget, oldest = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
if redis.call("EXISTS", batch) == 1 then return -1 end

local size = tonumber(redis.call("HGET", sizes, namespace) or 0)
for at = 5, #ARGV, 3 do size = size + #ARGV[at + 2] + ${OVERHEAD_BYTES} end
local budget = math.min(own_budget, shared_budget / math.max(1, redis.call("HLEN", sizes)))
local unreviewed = 0

local function drop(stream)
  while true do
    local entries = redis.call("XRANGE", stream, "-", "+", "COUNT", size > budget and 50 or 1)
    if #entries == 0 then return end
    for _, entry in ipairs(entries) do
      local id, review, json = entry[1], entry[2][2], entry[2][4]
      if size <= budget and tonumber(string.match(id, "%d+")) >= oldest then return end
      redis.call("XDEL", stream, id)
      size = size - #json - ${OVERHEAD_BYTES}
      -- A later attempt in the same trace may have taken this one's place in the queue.
      if review ~= "" and redis.call("HGET", queue, review) == id then
        redis.call("HDEL", queue, review)
        if string.sub(review, 1, 5) == "item:" then unreviewed = unreviewed + 1 end
      end
    end
  end
end
drop(routine)
drop(notable)

for at = 5, #ARGV, 3 do
  local review = ARGV[at + 1]
  local id = redis.call("XADD", ARGV[at] == "routine" and routine or notable, "*", "review", review, "json", ARGV[at + 2])
  if review ~= "" then redis.call("HSET", queue, review, id) end
end
if #ARGV > 4 then redis.call("SET", batch, "", "EX", 300) end
if size > 0 then redis.call("HSET", sizes, namespace, size) else redis.call("HDEL", sizes, namespace) end
if unreviewed > 0 then redis.call("HINCRBY", dropped, namespace, unreviewed) end
return unreviewed`;
