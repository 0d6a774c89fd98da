package endpoint

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"belay/internal/seeded"
)

// below returns each of the pages below each of the starts.
func below(starts, pages string) (paths string) {
	for _, start := range strings.Fields(starts) {
		for _, page := range strings.Fields(pages) {
			paths += start + page + " "
		}
	}
	return paths
}

func learnFrom(paths string, clues Clues) *Templates {
	var all []Path
	for _, text := range strings.Fields(paths) {
		all = append(all, Path{Text: Template(text), Found: true})
	}
	return Learn(all, clues)
}

func templatesOf(paths string, clues Clues) string {
	learned := learnFrom(paths, clues)
	var all []string
	for _, text := range strings.Fields(paths) {
		all = append(all, learned.Of(text))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " ")
}

func TestValuesBecomePlaceholders(t *testing.T) {
	forge := below("/ann/ledger /ben/notes", "/issues /wiki /settings /pulls /tags /labels")
	users := []string{"Ann", "ben", "admin"}
	for name, c := range map[string]struct {
		paths string
		clues Clues
		want  string
	}{
		"users, and what is alike below them": {forge + "/ann.rss /admin/panel /api/repos/ann/ledger", Clues{Users: users},
			"/admin/panel /api/repos/{user}/{slug} /{user}.rss " +
				below("/{user}/{slug}", "/issues /labels /pulls /settings /tags /wiki")},
		"names from a definition": {
			"/ann/ledger/issues /ben/notes/wiki /api/repos/ann/ledger /api/repos/ben/notes/ /api/repos/mine/all",
			Clues{Users: users, Defined: []string{"/api/repos/{owner}/{repo}", "/api/repos/mine/all"}},
			"/api/repos/mine/all /api/repos/{owner}/{repo} /{owner}/{repo}/issues /{owner}/{repo}/wiki"},
		"no clue but likeness": {forge, Clues{}, below("/{slug}/{slug}", "/issues /labels /pulls /settings /tags /wiki")},
		"tenants": {below("/acme /globex", "/billing /members /reports"), Clues{},
			below("/{slug}", "/billing /members /reports")},
		"items of a collection": {"/projects/apollo/board /projects/gemini/board /projects/new", Clues{},
			"/projects/new /projects/{slug}/board"},
		"a role's name in a list of users": {"/users/admin /users/ann /users/me /admin", Clues{Users: users},
			"/admin /users/me /users/{user}"},
		"values from answers": {"/teams/red /red /hello-world /products",
			Clues{Values: []Value{{"red", "name", "teams"}, {"hello-world", "slug", ""}, {"products", "slug", ""}}},
			"/products /red /teams/{name} /{slug}"},
		"files of a branch": {"/x/src/branch/dev/a.md /x/src/branch/dev/docs/b/c.go /x/src/branch/dev/search /x/_edit/dev/a.md",
			Clues{}, "/x/_edit/{branch}/{path} /x/src/branch/{branch}/search /x/src/branch/{branch}/{path}"},
		"uploads": {"/attachments/7/plan.csv /attachments/7/edit /invoices/7/lines.csv", Clues{},
			"/attachments/{id}/edit /attachments/{id}/{file} /invoices/{id}/lines.csv"},
		"static files": {"/js/a.js /js/b.js /js/c.8f3a9c1d.js /js/x.css", Clues{}, "/js/x.css /js/{file}.js"},
		"wiki pages":   {"/wiki/Home /wiki/Home.pdf /wiki/index", Clues{}, "/wiki/index /wiki/{page} /wiki/{page}.pdf"},
		"parts of a segment": {"/c/abc.diff /c/abc /f/a/b.txt",
			Clues{Defined: []string{"/c/{sha}", "/c/{sha}.{kind}", "/f/{filepath}"}},
			"/c/{sha} /c/{sha}.{kind} /f/{filepath}"},
		"tokens with few digits": {"/reset/MTI/kQzXwRbTnVfGhJpLm /api/getUserByIdAndName", Clues{},
			"/api/getUserByIdAndName /reset/{id}/{id}"},
	} {
		if got := templatesOf(c.paths, c.clues); got != strings.TrimSpace(c.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestRoutesStayApart(t *testing.T) {
	var tests string
	for i := range 60 {
		tests += fmt.Sprintf("/suite/SampleCase%05d ", i)
	}
	for name, paths := range map[string]string{
		"an admin site":       below("/admin/crm/customer /admin/crm/invoice", "/ /add/ /{id}/change/ /{id}/history/ /{id}/delete/"),
		"resources of an API": below("/api/orders /api/invoices /api/tickets", "/{id} /export /search /{id}/comments"),
		"versions and roles":  below("/v1 /v2 /admin /staff /api", "/orders /invoices /tickets /reports"),
		"pages beside ids":    below("/issues", "/{id} /calendar /gantt /milestone /assignee /board /triage"),
		"pages of a settings menu": below("/user/settings", "/account /keys /security /appearance /packages /organization") +
			below("/actions", "/runners /secrets /variables /workflows /runs"),
		"numbered pages": tests,
	} {
		want := strings.Join(slices.Sorted(slices.Values(strings.Fields(paths))), " ")
		if got := templatesOf(paths, Clues{Users: []string{"admin", "staff"}}); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestPagesWithTheirOwnInputsAreNoValues(t *testing.T) {
	var paths []Path
	for _, text := range named("/labs/%s", 30) {
		paths = append(paths, Path{Text: text, Found: true, Inputs: text})
	}
	if got := Learn(paths, Clues{}).Of(paths[0].Text); got != paths[0].Text {
		t.Errorf("got %s", got)
	}
}

func TestAPathThatWasNotSeen(t *testing.T) {
	paths := below("/ann/ledger /ben/notes", "/ /issues /issues/1 /wiki") + "/ann /ben"
	learned := learnFrom(paths, Clues{Users: []string{"ann", "ben"}})
	for path, want := range map[string]string{
		"/cy/diary/issues/9?x=1": "/{user}/{slug}/issues/{id}",
		"/ann/ledger/graph/4":    "/{user}/{slug}/graph/{id}",
		"/imprint":               "/imprint",
		"/api/things/issues":     "/api/things/issues",
	} {
		if got := learned.Of(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestShapeKeepsWhatPicksThePage(t *testing.T) {
	for path, want := range map[string]string{
		"/index.php?id=4&view=item&option=shop": "/index.php?option=shop&view=item",
		"/?rest_route=%2Fv2%2Fusers%2F7&x=y":    "/?rest_route=/v2/users/{id}",
		"/list.php?page=2":                      "/list.php",
		"/a.php?page=../../x":                   "/a.php",
		"/orders?action=export":                 "/orders",
	} {
		if got := Shape(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestTheOrderOfThePathsChangesNoTemplate(t *testing.T) {
	words := strings.Fields("ann ben users 7 a.js b.js c.js wiki Home branch dev a.md issues x y z { {id} .js %41 files")
	seeded.Check(t, func(t *rapid.T) {
		path := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(append(words, "")), 1, 5), func(texts []string) string {
			return "/" + strings.Join(texts, "/")
		})
		paths := rapid.SliceOfN(path, 0, 60).Draw(t, "paths")
		clues := Clues{Users: []string{"ann", "ben"}, Defined: []string{"/x/{a}/{b}.js"}}
		first := templatesOf(strings.Join(paths, " "), clues)
		slices.Reverse(paths)
		if second := templatesOf(strings.Join(paths, " "), clues); second != first {
			t.Fatalf("%s\n%s", first, second)
		}
	})
}
