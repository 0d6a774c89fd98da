package standin

import (
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"
)

// A scanner plays Burp Scanner, which only burp-ai-agent can start.
type scanner struct {
	requests requestTools

	mu    sync.Mutex
	tasks []string
	filed []string // the names of issues
}

func (s *scanner) tools() []tool {
	const withRequests = "builtInConfiguration requests" + targetArguments
	start := locked(&s.mu, s.start)
	return []tool{
		{agent: "scan_audit_start", takes: "builtInConfiguration", pro: true, unsafe: true, run: start},
		{agent: "scan_audit_start_mode", takes: "mode", pro: true, unsafe: true, run: start},
		{agent: "scan_audit_start_requests", takes: withRequests, pro: true, unsafe: true, run: start},
		{agent: "scan_crawl_start", takes: "seedUrls", pro: true, unsafe: true, run: start},
		{agent: "scan_task_status", takes: "taskId", pro: true, run: locked(&s.mu, s.status)},
		{agent: "scan_task_delete", takes: "taskId", pro: true, unsafe: true, run: locked(&s.mu, s.delete)},
		{agent: "scan_report", takes: "taskId allIssues format path", pro: true, unsafe: true, run: locked(&s.mu, s.report)},
		{agent: "issue_create", takes: "name detail baseUrl severity confidence", store: true, run: locked(&s.mu, s.fileIssue)},
	}
}

func (s *scanner) start(a arguments) string {
	what := "audit"
	for _, request := range a.Requests {
		s.requests.record(a, request)
		what = "audit with requests"
	}
	if a.tool == "scan_crawl_start" {
		what = "crawl"
	}
	id := uuid.NewString()
	s.tasks = append(s.tasks, id)
	return fmt.Sprintf("Started %s: id=%s status=running", what, id)
}

func (s *scanner) status(a arguments) string {
	if !slices.Contains(s.tasks, a.TaskID) {
		return "Task not found: " + a.TaskID
	}
	return "status=running requests=12 errors=0 issues=1"
}

func (s *scanner) delete(a arguments) string {
	at := slices.Index(s.tasks, a.TaskID)
	if at < 0 {
		return "Task not found: " + a.TaskID
	}
	s.tasks = slices.Delete(s.tasks, at, at+1)
	return "Deleted task: " + a.TaskID
}

func (s *scanner) report(a arguments) string {
	switch {
	case a.TaskID != "" && !slices.Contains(s.tasks, a.TaskID):
		return "Task not found or not an audit: " + a.TaskID
	case a.TaskID == "" && !a.AllIssues:
		return "Provide taskId or set allIssues=true"
	}
	return "Report generated: " + a.Path
}

func (s *scanner) fileIssue(a arguments) string {
	if slices.Contains(s.filed, a.Name) {
		return "Issue already exists: [AI] " + a.Name
	}
	s.filed = append(s.filed, a.Name)
	return fmt.Sprintf("Issue created: [AI] %s (Severity: %s, Confidence: %s)", a.Name, a.Severity, a.Confidence)
}
