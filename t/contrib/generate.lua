-- generate.lua SEED COUNT: lines REQUEST_MIB|CEILING|FLOOR|SPEC, spelled as people type them.
-- Most sizes are at or next to a limit, where two parsers are most likely to differ.

math.randomseed(tonumber(arg[1]))

local function pick(list)
	return list[math.random(#list)]
end

local function space()
	return pick({ "", "", "", "", " ", "  " })
end

local function spell(word)
	return pick({ word, word, word:upper(), (word:gsub("^%l", string.upper)), (word:gsub("-", "_")) })
end

local function decimal(number)
	local text = ("%." .. pick({ 0, 1, 2, 6, 12 }) .. "f"):format(number)
	if text:find(".", 1, true) then
		text = text:gsub("0+$", "")
	end
	return pick({ text, (text:gsub("%.$", "")), (text:gsub("^0%.(%d)", ".%1")), "0" .. text })
end

local function size(request_mib, ceiling_percent, floor_mib)
	local mib = pick({ request_mib, request_mib * ceiling_percent / 100, floor_mib, request_mib / 2,
		request_mib * 2 * math.random() })
	mib = math.max(mib + pick({ 0, 0, 0, 1, -1, 1 / 1024, -1 / 1024 }), 0)
	local unit = pick({ { "", 1 }, { "k", 2 ^ -10 }, { "m", 1 }, { "g", 2 ^ 10 }, { "t", 2 ^ 20 },
		{ "%", request_mib / 100 } })
	local suffix = unit[1]:find("%a") and pick({ "", "", "b", "B", "i", "iB" }) or ""
	return decimal(mib / unit[2]) .. space() .. spell(unit[1]) .. suffix
end

local MISTAKES = { "4X", "1e3", "0x10", "-1G", "1,5G", "G", "4GG", "1.2.3", "99999T", "", "off" }

for _ = 1, tonumber(arg[2]) do
	local request_mib = pick({ 32, 64, 100, 1000, 4096, 2 ^ 20, math.random(300000) })
	local ceiling, floor = pick({ 100, 100, 110, 150, 112.5 }), pick({ 64, 64, 128 })
	local parts = { spell(pick({ "shared", "shared", "per-task", "auto", "observe" })) }
	for _, key in ipairs({ "max", "high", "task-max", "warn" }) do
		if math.random(3) == 1 then
			local value = math.random(30) == 1 and pick(MISTAKES) or size(request_mib, ceiling, floor)
			table.insert(parts, math.random(2, #parts + 1), spell(key) .. space() .. "=" .. space() .. value)
		end
	end
	table.insert(parts, pick({ "", "", "", "oom=job", "signal=B:USR1", "history=run_1.2", "history=a/b c",
		"lower=yes", "Lower = NO", "profile=heap" }))
	local spec = table.concat(parts, space() .. "," .. space())
	print(("%.0f|%g%%|%dM|%s"):format(request_mib, ceiling, floor,
		math.random(10) == 1 and spec or (spec:gsub(", *$", ""))))
end
