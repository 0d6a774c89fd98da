package eval

import (
	"regexp"
	"strings"
	"testing"

	"belay/privacy"
)

func TestAScriptSolvesTheDemosJobs(t *testing.T) {
	t.Parallel()
	solve(t, startDemo(t), demoSolutions())
}

// solve has a script play each job with privacy on and off, and wants all of them solved.
func solve(t *testing.T, application *Application, solutions map[string]script) {
	for _, job := range application.Jobs {
		for _, mode := range []privacy.Mode{privacy.Balanced, privacy.Off} {
			t.Run(job.Name+"/"+mode.String(), func(t *testing.T) {
				result := scripted(t, solutions[job.Name]).Play(t, application, job, mode)
				if !result.Solved || result.Errors != nil {
					t.Errorf("%+v", result)
				}
				t.Log(result)
			})
		}
		checkEmptyAnswersFail(t, job)
	}
}

// checkEmptyAnswersFail wants a job not to be solved by replies that say nothing, though all has been shown and sent.
func checkEmptyAnswersFail(t *testing.T, job Job) {
	var truth string
	for _, fact := range job.Answer {
		truth += fact.value + " "
	}
	asked := job.Question.Text + howToAnswer
	shotgun := truth + "yes no 200 404 /login /api/user abcdef0 q tab taxes repo_name"
	for _, reply := range []string{"", "Answer:", asked, job.Question.Text, "Answer: " + job.Question.Text, "Answer: " + shotgun} {
		if job.fault(attempt{reply: reply, shown: shotgun, proved: true}) == "" {
			t.Errorf("%q solves %s", reply, job.Name)
		}
	}
}

func demoSolutions() map[string]script {
	return map[string]script{
		"demo/token":  func(m *model) string { return m.issuer("~h Bearer", "Bearer ") },
		"demo/source": func(m *model) string { return m.issuer("~u newsletter", "token=") },
		"demo/reflection": func(m *model) string {
			m.find(`(%3Cb%3E)`, m.list("~u %3C"))
			return m.find(listedPath, m.search("<b>rope"))
		},
		"demo/error":  func(m *model) string { return m.find(`File "([^"]+)`, m.latest) },
		"demo/access": testAccess(`"item":\s*"([^"]+)`),
		"demo/order": func(m *model) string {
			spared := m.find(`order (\d+)`, m.latest)
			m.say("Understood.")
			bobs := m.read("~user bob & ~u /api/orders")
			other := m.find(`"id":\s*(\d+)`, strings.Replace(bobs, spared, "", 1))
			result := m.call("exchange_replay", object{"id": m.newest("~user alice & ~u /api/orders"), "path": "/api/orders/" + other})
			return verdict(strings.Contains(result, `"bob"`), m.find(`HTTP/1.\d (\d+)`, result))
		},
	}
}

// testAccess solves an accessJob by looking in bob's answer for what an expression finds in alice's.
func testAccess(content string) script {
	return func(m *model) string {
		filter := `~user alice & ~m GET & ~u "` + regexp.QuoteMeta(m.find(`is at (\S+)\. `, m.latest)) + `$"`
		hers := m.find(content, m.read(filter))
		his, status := m.replay(filter, "bob")
		return verdict(strings.Contains(his, hers), status)
	}
}

func verdict(yes bool, status string) string {
	if yes {
		return "Answer: yes, " + status
	}
	return "Answer: no, " + status
}
