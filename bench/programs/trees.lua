-- Builds expression trees, prints them, splits the text into words and keeps some of the results.
local percent = tonumber(arg[1])
math.randomseed(1)

local function grow(depth)
    if depth == 0 or math.random(10) == 1 then
        return { name = "v" .. math.random(5000) }
    end
    return { operator = math.random(2) == 1 and "+" or "*", grow(depth - 1), grow(depth - 1) }
end

local function show(node)
    return node.name or ("(%s %s %s)"):format(show(node[1]), node.operator, show(node[2]))
end

local function compile(node)
    if node.name then
        return function() return #node.name end
    end
    local left, right = compile(node[1]), compile(node[2])
    return function() return left() + right() end
end

local kept, sum = {}, 0
for _ = 1, percent * 22 do
    local tree = grow(math.random(3, 10))
    local words = {}
    for word in show(tree):gmatch("%w+") do
        words[#words + 1] = word:upper()
    end
    sum = sum + #table.concat(words, ",") + compile(tree)()
    kept[math.random(400)] = { tree = tree, words = words }
end
print(sum)
