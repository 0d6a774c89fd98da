package standin

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
)

// scannerTools are all burp-ai-agent's.
func (b *Burp) scannerTools() []tool {
	onTask := func(run func(at int) string) func(arguments) string {
		return b.locked(func(a arguments) string {
			if at := slices.Index(b.desk.tasks, a.TaskID); at >= 0 {
				return run(at)
			}
			return "Task not found: " + a.TaskID
		})
	}
	return []tool{
		{agent: "scan_audit_start", takes: "builtInConfiguration", pro: true, unsafe: true, run: b.startTask},
		{agent: "scan_audit_start_mode", takes: "mode", pro: true, unsafe: true, run: b.startTask},
		{agent: "scan_audit_start_requests", takes: "builtInConfiguration requests targetHostname targetPort usesHttps", pro: true, unsafe: true, run: b.startTask},
		{agent: "scan_crawl_start", takes: "seedUrls", pro: true, unsafe: true, run: b.startTask},
		{agent: "scan_task_status", takes: "taskId", pro: true, run: onTask(func(int) string { return "status=running requests=12 errors=0 issues=1" })},
		{agent: "scan_task_delete", takes: "taskId", pro: true, unsafe: true, run: onTask(func(at int) string {
			id := b.desk.tasks[at]
			b.desk.tasks = slices.Delete(b.desk.tasks, at, at+1)
			return "Deleted task: " + id
		})},
		{agent: "scan_report", takes: "taskId allIssues format path", pro: true, unsafe: true, run: b.locked(b.report)},
		{agent: "issue_create", takes: "name detail baseUrl severity confidence", store: true, run: b.locked(b.file)},
	}
}

func (b *Burp) startTask(a arguments) string {
	for _, request := range a.Requests {
		b.record(a, request)
	}
	id := uuid.NewString()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.desk.tasks = append(b.desk.tasks, id)
	what := either(a.tool == "scan_crawl_start", "crawl", either(len(a.Requests) > 0, "audit with requests", "audit"))
	return fmt.Sprintf("Started %s: id=%s status=running", what, id)
}

func (b *Burp) report(a arguments) string {
	switch {
	case a.TaskID != "" && !slices.Contains(b.desk.tasks, a.TaskID):
		return "Task not found or not an audit: " + a.TaskID
	case a.TaskID == "" && !a.AllIssues:
		return "Provide taskId or set allIssues=true"
	}
	return "Report generated: " + a.Path
}

func (b *Burp) file(a arguments) string {
	if slices.Contains(b.desk.filed, a.Name) {
		return "Issue already exists: [AI] " + a.Name
	}
	b.desk.filed = append(b.desk.filed, a.Name)
	return fmt.Sprintf("Issue created: [AI] %s (Severity: %s, Confidence: %s)", a.Name, a.Severity, a.Confidence)
}
