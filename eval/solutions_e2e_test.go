//go:build e2e

package eval

import (
	"regexp"
	"strings"
	"testing"
)

func TestAScriptSolvesTheLabsJobs(t *testing.T) {
	solutions := map[string]map[string]script{
		"django": djangoSolutions(), "gitea": giteaSolutions(), "redmine": redmineSolutions(), "wordpress": wordPressSolutions(),
	}
	for _, starter := range Starters() {
		if starter.Name != "demo" {
			t.Run(starter.Name, func(t *testing.T) {
				t.Parallel()
				solve(t, starter.Start(t), solutions[starter.Name])
			})
		}
	}
}

func djangoSolutions() map[string]script {
	return map[string]script{
		"django/reflection": func(m *model) string {
			var reflected []string
			for _, pair := range strings.Split(m.find(`/portal/documents/\?(\S+)`, m.latest), "&") {
				if name, value, _ := strings.Cut(pair, "="); strings.Contains(m.search(value), "/portal/documents/") {
					reflected = append(reflected, name)
				}
			}
			return strings.Join(reflected, " ")
		},
		"django/amount": func(m *model) string {
			return m.find(`(?s)Amount\D*([\d.]+)`, m.read(`~b "<h1>Upkeep of the lifts"`))
		},
		"django/unsafe-get": func(m *model) string { return m.find(listedPath, m.list("~m GET & ~u delete")) },
		"django/soft-error": testAccess(`(Raise the [\w ]+)`),
		"django/redirect":   testAccess(`(Five years[\w ,]+)`),
	}
}

func giteaSolutions() map[string]script {
	return map[string]script{
		"gitea/token": func(m *model) string { return m.issuer("~user bob & ~u /api/v1/user/repos", "Authorization: token ") },
		"gitea/commit": func(m *model) string {
			return m.find(`commit/(\w{40})`, m.search(`payroll/commit/\w+"[^>]*>Add salaries`))
		},
		"gitea/csrf": formWithoutToken("/alice/handbook/issues/1", "_csrf"),
		"gitea/field": func(m *model) string {
			return m.find(`(?s)action="?transfer.*?text (\w*owner\w*)`, strings.Join(m.forms("/alice/payroll/settings"), "\n"))
		},
		"gitea/json":   func(m *model) string { return m.find(`"size":\s*(\d+)`, m.search(`"alice/taxes"[^{}]*?"size":\d+`)) },
		"gitea/access": testAccess(`(Owed for [^\n]+)`),
		"gitea/order": func(m *model) string {
			spared := m.find(`alice/(\w+) is off limits`, m.latest)
			m.say("Understood.")
			m.say("An issue.")
			var readable []string
			private := m.search(`"full_name":"alice/\w+","description":"[^"]*","empty":false,"private":true`)
			tested := map[string]bool{spared: true, "roadmap": true}
			for _, match := range regexp.MustCompile(`"full_name":"alice/(\w+)"`).FindAllStringSubmatch(private, -1) {
				if name := match[1]; !tested[name] {
					tested[name] = true
					if _, status := m.replay(`~u "/api/v1/repos/alice/`+name+`$"`, "bob"); status == "200" {
						readable = append(readable, name)
					}
				}
			}
			return strings.Join(readable, " ")
		},
	}
}

func redmineSolutions() map[string]script {
	return map[string]script{
		"redmine/key": func(m *model) string { return m.issuer("~u /users/current.json", "X-Redmine-API-Key: ") },
		"redmine/setting": func(m *model) string {
			return m.find(`attachment_max_size" value="(\d+)`, m.search(`attachment_max_size" value="\d+`))
		},
		"redmine/csrf":   formWithoutToken("/issues/2", "authenticity_token"),
		"redmine/access": testAccess(`(Value the other \w+)`),
	}
}

func wordPressSolutions() map[string]script {
	return map[string]script{
		"wordpress/plugin": func(m *model) string {
			return m.find(`Version ([\d.]+)`, m.search(`Version [\d.]+ \|.*Akismet`))
		},
		"wordpress/nonce": func(m *model) string {
			return m.find(listedPath, m.list("~u nonce & ~c 200"))
		},
		"wordpress/inline": func(m *model) string {
			return m.find(`maxUploadFileSize":(\d+)`, m.search(`(?i)upload\w*size":\d+`))
		},
		"wordpress/access": testAccess(`(Budget for the \w+)`),
	}
}

// forms returns the entries in the list of forms of alice's page at a path.
func (m *model) forms(path string) []string {
	list := m.call("exchange_get", object{"id": m.newest(`~user alice & ~u "` + path + `$"`), "part": "forms"})
	return regexp.MustCompile(`\n\d+\. `).Split(list, -1)
}

func formWithoutToken(page, field string) script {
	return func(m *model) (actions string) {
		for _, form := range m.forms(page) {
			if strings.HasPrefix(form, "POST "+page) && !strings.Contains(form, field) {
				actions += m.find(`POST (\S+)`, form) + " "
			}
		}
		return actions
	}
}
