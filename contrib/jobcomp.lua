-- For JobCompType=jobcomp/lua: appends a line of JSON for each finished job, with mem-model's
-- figures where it has them. Put it beside slurm.conf; SlurmUser must be able to write LOG.
-- luacheck: globals slurm_jobcomp_log_record
-- luacheck: read globals slurm

local LOG = "/var/log/slurm/mem-model.jsonl"

-- Digits only, so no one's text reaches the log.
local FIGURES = {
	{ "peak_bytes", ",peak=(%d+)" },
	{ "request_bytes", ",request=(%d+)" },
	{ "oom_kills", ",oom=(%d+)" },
	{ "reported_nodes", ",nodes=(%d+)/" },
	{ "node_count", ",nodes=%d+/(%d+)" },
}

local function token_of(job)
	-- A requeued job carries its last attempt's token until this one ends by itself.
	local base_state = job.job_state % 256
	local ended_by_itself = base_state == 3 or base_state == 5 or base_state == 11
	if (job.restart_cnt or 0) > 0 and not ended_by_itself then
		return ""
	end
	return (job.admin_comment or ""):match("^mem%-model:v=1,.*") or ""
end

function slurm_jobcomp_log_record(job)
	local token = token_of(job)
	local line = string.format('{"job_id":%.0f,"uid":%.0f,"end_time":%.0f,"exit_code":%.0f',
		job.job_id, job.user_id, job.end_time, job.exit_code)
	for _, figure in ipairs(FIGURES) do
		line = line .. string.format(',"%s":%s', figure[1], token:match(figure[2]) or "null")
	end
	local log, cause = io.open(LOG, "a")
	if not log then
		slurm.log_error("jobcomp.lua: %s", cause)
		return slurm.ERROR
	end
	log:write(line, "}\n")
	log:close()
	return slurm.SUCCESS
end

return slurm.SUCCESS
