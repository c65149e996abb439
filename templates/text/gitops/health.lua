-- An Application is as healthy as what it delivered. One of volchart's must first have delivered what it names.
local status = obj.status or {}
local health, sync, operation = status.health or {}, status.sync or {}, status.operationState or {}
local reported = {status = health.status or "Progressing", message = health.message or ""}
if (obj.metadata.labels or {})["volchart.io/profile"] == nil then
  return reported
end

local function chart(holder)
  local source = (holder.sources or {})[1] or holder.source or {}
  return table.concat({source.repoURL or "", source.path or "", source.chart or "", source.targetRevision or ""}, " ")
end

local function condition(kind)
  for _, each in ipairs(status.conditions or {}) do
    if each.type == kind then
      return {status = "Degraded", message = each.message}
    end
  end
end

-- A Queue that has left the chart is never pruned, and so stays OutOfSync.
local function delivered()
  for _, resource in ipairs(status.resources or {}) do
    if resource.status == "OutOfSync" and not resource.requiresPruning then
      return false
    end
  end
  return sync.status == "Synced" or sync.status == "OutOfSync"
end

-- Every failure is Degraded: a parent that went on waiting would never take the commit that mends it.
if chart(sync.comparedTo or {}) ~= chart(obj.spec) then
  return condition("InvalidSpecError") or {status = "Progressing", message = "Its new source has not been read yet"}
elseif delivered() then
  return reported
elseif operation.phase ~= "Succeeded" and (operation.retryCount or 0) > 0 then
  return {status = "Degraded", message = operation.message or ""}
end
return condition("InvalidSpecError") or condition("ComparisonError") or condition("SyncError")
  or {status = "Progressing", message = "It has not synced yet"}
