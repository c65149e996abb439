-- An Application is as healthy as what it delivered, and is in progress until it has said so.
local reported = obj.status and obj.status.health or {}
return {status = reported.status or "Progressing", message = reported.message or ""}
