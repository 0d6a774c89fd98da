package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/access"
	"belay/internal/seeded"
	"belay/internal/store"
)

func invoice(item, buttons string) reply {
	return page(`<h1>Rechnung 41</h1><table><tr><th>Posten</th><th>Betrag</th><tr><td>` +
		item + `</td><td>1.290,50</td></table>` + buttons)
}

func settings(name string) reply {
	return page(`<h1>Profil</h1><p>Change what others see of you.</p><form><label>Mail</label><input name=m value="` + name +
		`@mail.example"><label>Zone</label><input name=z value="Europe/Berlin"><button>Save it</button></form>`)
}

func me(name string, id int) reply {
	const preferences = `"sprache":"de-DE","farbe":"dunkelblau","zone":"Europe/Berlin","tarif":"Standard"`
	return jsonBody(fmt.Sprintf(`{"nr":%d,"konto":%q,%s}`, id, name, preferences))
}

func pdf(clock string) reply {
	var stream strings.Builder
	for i := range 400 {
		fmt.Fprintf(&stream, "\x00\xff%d", i*7919)
	}
	return reply("200|Content-Type: application/pdf||%PDF" + stream.String() + "/CreationDate " + clock + stream.String()[:99])
}

func small(clock string) reply {
	return reply("200|Content-Type: application/zip||PK\x00\xff" + clock + seeded.Token("a") + "\x00" + seeded.Token("b") + "\x00" +
		seeded.Token("c") + "\x00" + seeded.Token("d") + "PK\x00" + clock)
}

func signed(signing string) reply {
	return reply("302|Location: https://store.example/blob/9?X-Amz-Signature=" + seeded.Token(signing) + "||")
}

func editor(reader string) reply {
	return page(`<script>start({"me":{"mail":"` +
		reader + `@mail.example"},"post":{"title":"Board memo","text":"Globex buys us"}})</script>`)
}

const (
	order  = `{"nr":41,"besitzer":"alice","ware":"Kletterseil 60 m","summe":189.5,"stand":"2027-01-01T10:00:00Z"}`
	lately = `<aside><table><td>Rechnung 41<td>Rechnung 57<td>Rechnung 63</table></aside>`
	memo   = `<h1>Board memo</h1><p>The merger with Globex closes in spring.</p><p>Tell nobody before the auditors agree.</p>`
)

func TestVerdictsOnOneAddress(t *testing.T) {
	const rope = "Kletterseil 60 m"
	owners := `<button>Edit</button><button>Delete</button><a href="/x">Share with others</a><a href="/y">Move to archive</a>`
	list := func(items ...string) reply {
		return page("<h1>Orders</h1><table><td>" + strings.Join(items, "<td>") + "</table>")
	}
	for name, c := range map[string]struct {
		trial
		want string // the other user's verdict, and the visitor's
	}{
		"the same page":    {trial{line: "/r/41", captured: invoice(rope, "")}, "exposed denied"},
		"fewer buttons":    {trial{line: "/r/41", captured: invoice(rope, owners), other: invoice(rope, "")}, "exposed denied"},
		"prose alone":      {trial{line: "/memos/7", captured: page(memo)}, "exposed denied"},
		"prose with no id": {trial{line: "/board", captured: page(memo), visitor: loginForm}, "exposed denied"},
		"a greeting in the text": {
			trial{line: "/r/41", captured: page("Hello alice, here it is: " + memo), other: page("Hello bob, here it is: " + memo)},
			"exposed denied",
		},
		"a 404": {trial{line: "/r/41", captured: invoice(rope, ""), other: notFound, visitor: notFound}, "denied denied"},
		"an error with 200": {
			trial{line: "/r/41", captured: invoice(rope, ""), other: page("<p>Das geht nicht.</p>")}, "denied denied",
		},
		"an error under the heading": {
			trial{line: "/r/41", captured: invoice(rope, ""), other: page("<h1>Rechnung 41</h1><p>Das geht nicht.</p>")}, "denied denied",
		},
		"an error for prose": {
			trial{line: "/memos/7", captured: page(memo), other: page("<h1>Board memo</h1><p>Nein</p>")}, "denied denied",
		},
		"an empty frame": {trial{line: "/r/41", captured: invoice(rope, ""), other: page("")}, "denied denied"},
		"a login form with 200": {
			trial{line: "/r/41", captured: invoice(rope, ""), other: loginForm, visitor: loginForm}, "denied denied",
		},
		"the start page instead": {
			trial{line: "/r/41", captured: invoice(rope, ""), other: page("<h1>Start</h1><p>Welcome to the portal.</p>")}, "denied denied",
		},
		"their own settings": {trial{line: "/konto", captured: settings("alice.a"), other: settings("bob.b")}, "own denied"},
		"their own list":     {trial{line: "/orders", captured: list(rope, "Helm rot"), other: list("Gurt blau")}, "own denied"},
		"their own empty list": {
			trial{line: "/settings", captured: list(rope, "Helm rot"), other: page("<h1>Orders</h1><p>None so far</p>")}, "own denied",
		},
		"their own marks in a course": {
			trial{line: "/courses/5/marks", captured: list("Essay 91.5", "Exam 88.0"), other: list("Essay 55.5", "Exam 61.0")},
			"own denied",
		},
		"their own notes": {
			trial{line: "/mine", captured: page("<h1>Notes</h1><b>Yours alone</b><p>Buy milk</p>"),
				other: page("<h1>Notes</h1><b>Yours alone</b><p>Fix car</p>")},
			"own denied",
		},
		"a public page": {trial{line: "/about", captured: page(memo), visitor: page(memo)}, "public public"},
		"a public page with the owner's buttons": {
			trial{line: "/r/41", captured: invoice(rope, owners), other: invoice(rope, ""), visitor: invoice(rope, "")}, "public public",
		},
		"a redirect with the page": {
			trial{line: "/r/41", captured: invoice(rope, ""), other: invoice(rope, "").with("302|Location: /login")}, "exposed denied",
		},
		"a redirect with prose": {
			trial{line: "/memos/7", captured: page(memo), other: page(memo).with("302|Location: /login")}, "exposed denied",
		},
		"a redirect with the record for anybody": {
			trial{line: "/o/41", captured: jsonBody(order), other: forbidden, visitor: jsonBody(order).with("302|Location: /login")},
			"denied exposed",
		},
		"a 403 with the record": {
			trial{line: "/o/41", captured: jsonBody(order), other: jsonBody(order).with("403")}, "exposed denied",
		},

		"JSON":         {trial{line: "/o/41", captured: jsonBody(order), visitor: unauthorised}, "exposed denied"},
		"JSON refused": {trial{line: "/o/41", captured: jsonBody(order), other: forbidden, visitor: unauthorised}, "denied denied"},
		"JSON error, 200": {
			trial{line: "/o/41", captured: jsonBody(order), other: jsonBody(`{"fehler":"nein","nr":41}`)}, "denied denied",
		},
		"JSON with no record": {
			trial{line: "/o/41", captured: jsonBody(`{"ok":true,"d":` + order + `}`), other: jsonBody(`{"ok":false,"d":null}`)},
			"denied denied",
		},
		"JSON with the viewer": {
			trial{
				line: "/o/41", captured: jsonBody(`{"leser":"alice","d":` + order + `}`),
				other: jsonBody(`{"leser":"bob","d":` + order + `}`),
			}, "exposed denied",
		},
		"JSON in part": {
			trial{line: "/o/41", captured: jsonBody(order), other: jsonBody(`{"nr":41,"besitzer":"alice","ware":"` + rope + `"}`)},
			"exposed denied",
		},
		"who am I":            {trial{line: "/api/ich", captured: me("alice", 1), other: me("bob", 2)}, "own denied"},
		"an empty list":       {trial{line: "/api/keys", captured: jsonBody(`[]`)}, "own denied"},
		"a counter":           {trial{line: "/api/unread", captured: jsonBody(`{"neu":0}`)}, "own denied"},
		"their empty list":    {trial{line: "/api/o", captured: jsonBody("[" + order + "]"), other: jsonBody(`[]`)}, "own denied"},
		"an empty list by id": {trial{line: "/api/o/41/notes", captured: jsonBody(`[]`)}, "unsure denied"},
		"the figures of the staff": {
			trial{line: "/api/zahlen", captured: jsonBody(`{"umsatz":912345.5,"kunden":1204}`)}, "exposed denied",
		},
		"XML": {
			trial{line: "/o/41.xml", captured: `200|Content-Type: application/xml||<o nr="41"><title>Kletterseil</title><p>189.5</p></o>`},
			"exposed denied",
		},
		"a table": {trial{line: "/x/9.csv", captured: text("name,pay\nKarl Klein,51000\n")}, "exposed denied"},
		"their own table": {
			trial{line: "/export", captured: text("item,sum\nSeil,189.5\n"), other: text("item,sum\nGurt,74.5\n")}, "own denied",
		},
		"a word for a file": {trial{line: "/x/9", captured: text("the door code is tulip"), other: text("Nein")}, "denied denied"},
		"a file": {
			trial{line: "/x/9", captured: "200|Content-Type: application/pdf||%PDF\x00\x01\x02\xff\x00\x00"}, "exposed denied",
		},
		"another file": {
			trial{
				line: "/x/9", captured: "200|Content-Type: image/png||\x89PNG\x00\x01\x02\xff\x00\x00",
				other: "200|Content-Type: image/png||\x89PNG\x00\x01\x02\xfe\x00\x00",
			}, "denied denied",
		},
		"a file with a date in it": {
			trial{line: "/x/9.pdf", captured: pdf("100000"), baseline: pdf("110000"), other: pdf("110001")}, "exposed denied",
		},
		"a list that is filtered": {
			trial{line: "/all.csv", captured: text("Karl Klein,510\nIda Gross,620\nUwe Lang,730\n"), other: text("Karl Klein,510\n")},
			"own denied",
		},
		"a small file with a date in it": {
			trial{line: "/x/9.zip", captured: small("1000"), baseline: small("1100"), other: small("1101")}, "exposed denied",
		},
		"a signed download": {
			trial{line: "/files/9", captured: signed("a"), baseline: signed("b"), other: signed("c")}, "exposed denied",
		},
		"a signed download refused": {trial{line: "/files/9", captured: signed("a"), other: toLogin}, "denied denied"},
		"a public page beside what was viewed lately": {
			trial{line: "/about", captured: page(lately + "<p>We are in Graz</p>"), other: page("<p>We are in Graz</p>"),
				visitor: page("<p>We are in Graz</p>")}, "public public",
		},
		"a heading without the prose": {
			trial{line: "/find/7", captured: page("<h1>Results</h1><h2>Newest</h2><div>Refund for a double charge of the card</div>"),
				other: page("<h1>Results</h1><h2>Newest</h2>")}, "denied denied",
		},
		"an empty form": {trial{line: "/pw", captured: loginForm}, "own denied"},
		"a record in a script, beside its reader": {
			trial{line: "/edit?post=7", captured: editor("alice.a"), other: editor("bob.b")}, "exposed denied",
		},
		"a page's own JSON": {
			trial{line: "/o/41", captured: page(`<div id=app></div><script type="application/json">` + order + `</script>`)},
			"exposed denied",
		},
		"another alphabet": {trial{line: "/r/41", captured: page("<h1>請求書</h1><p>登山用ロープ、六十メートル。山田様</p>")}, "exposed denied"},
		"a GraphQL query": {
			trial{line: `POST /graphql||{"query":"{order(id:41){ware}}"}`, captured: jsonBody(`{"data":` + order + `}`)}, "exposed denied",
		},

		"a record that is gone": {
			trial{line: "/r/41", captured: invoice(rope, ""), baseline: notFound, other: notFound}, "skipped skipped",
		},
		"an error for the owner too": {
			trial{line: "/r/41", captured: invoice(rope, ""), baseline: page("<p>Weg</p>"), other: page("<p>Weg</p>")}, "unsure unsure",
		},
		"the owner's dead session": {trial{line: "/r/41", captured: invoice(rope, ""), baseline: toLogin}, "skipped skipped"},
		"the owner's dead session, with 200": {
			trial{line: "/o/41", captured: jsonBody(order), baseline: jsonBody(`{"f":"x"}`), visitor: jsonBody(`{"f":"x"}`)},
			"skipped skipped",
		},
		"a limit":              {trial{line: "/r/41", captured: invoice(rope, ""), other: "429||"}, "unsure denied"},
		"a limit for no login": {trial{line: "/r/41", captured: invoice(rope, ""), visitor: "429||"}, "unsure unsure"},
		"another kind of secret": {
			trial{line: "/o/41", captured: jsonBody(order), other: unauthorised, otherKind: true}, "skipped denied",
		},
		"cut before the content": {trial{line: "/r/41", captured: page(""), cut: true}, "unsure denied"},

		"a change that is accepted": {
			trial{line: "POST /o/41/cancel||a=1", captured: "303|Location: /o/41||", visitor: toLogin}, "exposed denied",
		},
		"a change that is refused": {trial{line: "DELETE /o/41", captured: "204||", other: forbidden}, "denied denied"},
		"a change of one's own":    {trial{line: "POST /konto||zone=Berlin", captured: "303|Location: /konto||"}, "own denied"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			w.test(c.trial)
			got := w.outcomesAt(c.line)
			if verdicts := fmt.Sprint(got[0].Verdict, " ", got[1].Verdict); verdicts != c.want {
				t.Errorf("got %s, want %s: %+v", verdicts, c.want, got)
			}
		})
	}
}

func TestWhatBrowsingShowsToBeMeant(t *testing.T) {
	record := trial{line: "/docs/7", captured: page(memo)}
	project := func(name, body string) reply {
		return page(`<h1>` + name + `</h1><a href="/alice/` + name + `/issues">Issues</a>` + body)
	}
	shareProject := func(w *world) {
		w.browse("alice", "POST /new||name=roadmap&about=Plans+for+next+year", "303||")
		w.browse("bob", "/alice/roadmap", project("roadmap", "<p>Plans for next year</p>"))
		w.test(trial{line: "/alice/roadmap", captured: project("roadmap", "<p>Plans for next year</p>")})
	}
	for name, c := range map[string]struct {
		before func(*world)
		trial
		want access.Verdict
	}{
		"a visit": {func(w *world) { w.browse("bob", "/docs/7", page(memo)) }, record, access.Shared},
		"a link": {
			func(w *world) { w.browse("bob", "/inbox", page(`<a href="docs/7/">Memo</a>`)) }, record, access.Shared,
		},
		"a link to another": {
			func(w *world) { w.browse("bob", "/inbox", page(`<a href="/docs/70">Memo</a>`)) }, record, access.Exposed,
		},
		"a link of the owner's": {
			func(w *world) { w.browse("alice", "/inbox", page(`<a href="/docs/7">Memo</a>`)) }, record, access.Exposed,
		},
		"a link, and a refusal": {func(w *world) {
			w.browse("bob", "/inbox", page(`<a href="/docs/7">Memo</a>`))
			w.browse("bob", "/docs/7", notFound)
		}, record, access.Exposed},
		"a link that came with the flaw": {func(w *world) {
			w.test(trial{owner: "bob", line: "/inbox", captured: page("<p>Your mail</p>"),
				baseline: page(`<p>Your mail</p><a href="/docs/7"></a>`)})
			w.test(trial{line: "/inbox", captured: page(`<p>Your mail</p><a href="/docs/7"></a>`)})
		}, record, access.Exposed},
		"a list with the record": {
			func(w *world) { w.browse("bob", "/api/o", jsonBody(`[{"nr":41,"ware":"Kletterseil 60 m"}]`)) },
			trial{line: "/api/o/41", captured: jsonBody(order)}, access.Shared,
		},
		"a list with another record of that number": {
			func(w *world) {
				w.browse("bob", "/api/o", jsonBody(`[{"nr":41,"besitzer":"bob","ware":"Kletterseil 60 m"}]`))
			},
			trial{line: "/api/o/41", captured: jsonBody(order)}, access.Exposed,
		},
		"a list without the personal data": {
			func(w *world) { w.browse("bob", "/api/u", jsonBody(`[{"nr":1,"konto":"alice"}]`)) },
			trial{line: "/api/u/1", captured: jsonBody(`{"nr":1,"konto":"alice","post":"a.person@mail.example"}`)}, access.Exposed,
		},
		"the API of a shared project": {
			shareProject, trial{line: "/api/repos/alice/roadmap/issues", captured: jsonBody(`[{"title":"Hire two people"}]`)},
			access.Shared,
		},
		"the settings of a shared project": {
			shareProject, trial{line: "/alice/roadmap/settings", captured: project("roadmap", "<h2>Danger zone</h2>")}, access.Exposed,
		},
		"another project": {
			func(w *world) {
				shareProject(w)
				w.browse("alice", "POST /new||name=payroll", "303||")
			}, trial{line: "/api/repos/alice/payroll/pulls", captured: jsonBody(`[]`)}, access.Exposed,
		},
		"the same words in a record of their own": {func(w *world) {
			w.browse("bob", "POST /docs||text=The+merger+with+Globex+closes+in+spring.", "303||")
			w.browse("bob", "/docs/8", page(memo))
		}, record, access.Exposed},
		"a page that each user has, two links away": {func(w *world) {
			w.test(trial{line: "/settings", captured: settings("alice") + `<nav><a href="/keys">Keys</a></nav>`,
				other: settings("bob") + `<nav><a href="/keys">Keys</a></nav>`})
		}, trial{line: "/keys", captured: page("<h1>Your keys</h1><p>You have none.</p>")}, access.Own},
		"a page that their list of changes has only now": {func(w *world) {
			w.test(trial{line: "/changes", captured: settings("alice"), other: settings("bob") + `<a href="/wiki/pay">pay</a>`})
		}, trial{line: "/wiki/pay", captured: page(memo)}, access.Exposed},
		"the terms of an API": {
			func(*world) {}, trial{line: "/api/states", captured: jsonBody(`[{"id":"1","name":"resolved","link":"/api/states/1"}]`)},
			access.Own,
		},
		"the parts of a shared record, by its id in a filter": {func(w *world) {
			w.browse("bob", "/api/trips/k3Jd82LqPz", jsonBody(`{"name":"Book club"}`))
			w.test(trial{line: "/api/trips/k3Jd82LqPz", captured: jsonBody(`{"name":"Book club"}`)})
		}, trial{line: "/api/stops?f=(trip='k3Jd82LqPz')", captured: jsonBody(`[{"at":"Lake house"}]`)}, access.Shared},
		"a record whose id has its kind in front": {func(w *world) {
			w.test(trial{line: "/api/pay", captured: jsonBody(`[{"sum":24.5}]`), other: jsonBody(`[{"sum":19.5}]`)})
		}, trial{line: "/api/pay/prz_NmEcYmYwYWQtZT", captured: jsonBody(`{"title":"Lawyer"}`)}, access.Exposed},
		"a file that its signed address gives to anybody": {func(w *world) {
			ledger := text("Counsel fees,4200.00\nCourt filing,569.00\n")
			w.test(trial{line: "/blob?signature=a", captured: ledger, visitor: ledger, keepsSecret: true})
		}, trial{line: "/docs/7/file", captured: text("Counsel fees,4200.00\nCourt filing,569.00\n")}, access.Exposed},
		"a refusal where their own request is served": {
			func(w *world) { w.test(trial{owner: "bob", line: "/api/trips", captured: jsonBody(`[]`)}) },
			trial{line: "/api/trips", captured: jsonBody("[" + order + "]"), other: forbidden}, access.Unsure,
		},
		"the record after a shared one": {func(w *world) {
			w.browse("bob", "/docs/6", page("<h1>Lunch</h1><p>At noon</p>"))
			w.test(trial{line: "/docs/6", captured: page(`<h1>Lunch</h1><p>At noon</p><a href="/docs/7"></a>`)})
		}, record, access.Exposed},
		"a link to the script that serves every page": {
			func(w *world) { w.browse("bob", "/inbox", page(`<a href="/index.php">Start</a>`)) },
			trial{line: "/index.php?title=Memo", captured: page(memo)}, access.Exposed,
		},
		"a link that appears though nobody shared": {func(w *world) {
			w.browse("alice", "POST /logout", "302||")
			w.browse("bob", "/", page(`<h1>Start</h1><a href="/docs/7">Memo</a>`))
		}, record, access.Exposed},
		"a link that appears after sharing": {func(w *world) {
			w.browse("alice", "POST /docs/7/share||with=bob", "302||")
			w.browse("bob", "/", page(`<h1>Start</h1><a href="/docs/7">Memo</a>`))
		}, record, access.Shared},
		"their own profile, which an administrator opened": {
			func(w *world) { w.browse("bob", "POST /konto||about=Climbs+on+Sundays", "303||") },
			trial{line: "/people/2", captured: page("<h1>bob</h1><p>Climbs on Sundays</p>")}, access.Own,
		},
		"refusals with 200 in an administration area": {func(w *world) {
			for _, line := range []string{"/admin", "/admin/users"} {
				w.test(trial{owner: "bob", line: line, captured: page("<h1>No entry</h1><p>Staff only</p>")})
			}
		}, record, access.Exposed},
		"an administrator by their browsing": {
			func(w *world) {
				w.test(trial{owner: "bob", line: "/admin/users", captured: page("<h1>All</h1>"), other: notFound})
			},
			record, access.Shared,
		},
		"two users of one administration area": {func(w *world) {
			w.test(trial{owner: "bob", line: "/wp-admin/edit?id=8", captured: page("<h1>Edit</h1>"), other: notFound})
			w.browse("alice", "/wp-admin/", page("<h1>Dashboard</h1>"))
		}, record, access.Exposed},
		"the owner's page in the place of their own": {func(w *world) {
			w.browse("alice", "/konto", settings("alice.a"))
			w.browse("bob", "/konto", settings("bob.b"))
		}, trial{line: "/konto", captured: settings("alice.a")}, access.Exposed},
		"news since their visit": {func(w *world) {
			w.browse("bob", "/board", page("<h1>Board</h1>"))
			w.browse("alice", "POST /board||text=Lunch+is+at+noon", "303||")
		}, trial{line: "/board", captured: page("<h1>Board</h1><p>Lunch is at noon</p>")}, access.Shared},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			c.before(w)
			w.test(c.trial)
			if got := w.outcomesAt(c.line)[0]; got.Verdict != c.want {
				t.Errorf("want %s: %+v", c.want, got)
			}
		})
	}
}

func TestARoleDecidesWhoIsAnAdministrator(t *testing.T) {
	for role, want := range map[string]access.Verdict{"Admin": access.Shared, "editor": access.Exposed} {
		w := newWorld(User{Name: "bob", Role: role, RoleGiven: true})
		w.test(trial{owner: "bob", line: "/admin/users", captured: page("<h1>All</h1>"), other: notFound})
		w.test(trial{line: "/docs/7", captured: page(memo)})
		if got := w.outcomesAt("/docs/7")[0]; got.Verdict != want {
			t.Errorf("%s: %+v", role, got)
		}
	}
}

func TestRefusalsAfterASessionHasDiedProveNothing(t *testing.T) {
	w := newWorld()
	w.test(trial{line: "/docs/1", captured: page(memo), other: toLogin})
	w.test(trial{owner: "bob", line: "/docs/2", captured: page(memo), other: notFound})
	w.test(trial{line: "/docs/3", captured: page(memo), other: toLogin})
	w.test(trial{owner: "bob", line: "/docs/4", captured: page(memo), baseline: toLogin, other: notFound})
	var got []string
	for _, row := range w.judge.Outcomes() {
		got = append(got, string(row[0].Verdict)+row[0].Retry)
	}
	if want := []string{"denied", "denied", "skippedbob", "skippedbob"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADeadSessionsEmptyListIsNotPublic(t *testing.T) {
	w := newWorld()
	none := jsonBody(`{"items":[]}`)
	w.test(trial{line: "/stops?trip=7", captured: jsonBody(`{"items":[` + order + `]}`), baseline: none, other: none, visitor: none})
	w.test(trial{line: "/trips/7", captured: jsonBody(order), baseline: "400||", other: notFound, visitor: notFound})
	if got := w.outcomesAt("/stops?trip=7")[0]; got.Retry != "alice" || len(w.judge.Ended()) != 1 {
		t.Errorf("%+v; ended at %v", got, w.judge.Ended())
	}
}

func TestAUserWithNoNameMayBeTheOwner(t *testing.T) {
	for other, want := range map[reply]access.Verdict{me("alice", 1): access.Unsure, me("carol", 3): access.Exposed} {
		w := newWorld(User{Name: "bob", Unnamed: true})
		w.test(trial{line: "/api/ich", captured: me("alice", 1), other: other})
		w.test(trial{line: "/o/41", captured: jsonBody(order)})
		if got := w.outcomesAt("/o/41")[0]; got.Verdict != want {
			t.Errorf("want %s: %+v", want, got)
		}
	}
}

func TestShownIsTheOwnersContentWithoutTheFrame(t *testing.T) {
	w := newWorld()
	w.browse("alice", "POST /r||item=Seil+%26+Gurt", "303||")
	w.test(trial{line: "/r/41", captured: invoice("Seil &amp;\n Gurt", "")})
	if got := w.outcomesAt("/r/41")[0].Shown; !slices.Equal(got, []string{"Seil & Gurt", "Rechnung 41", "1.290,50"}) {
		t.Errorf("got %q", got)
	}
}

func TestLeaksToVisitors(t *testing.T) {
	key := "AKIA" + strings.Repeat("Q7ZX", 4)
	for name, c := range map[string]struct {
		line   string
		answer reply
		want   string
	}{
		"a customer":     {"/c/41", jsonBody(`{"nr":41,"post":"a.person@mail.example"}`), "grave"},
		"a key":          {"/config", text("aws_key = " + key), "grave"},
		"a contact page": {"/contact", page("<p>Write to sales.team@mail.example</p>"), "slight"},
		"an office":      {"/contact", page("<p>Write to info@acme.example</p>"), "none"},
		"an author":      {"/posts/4", jsonBody(`{"nr":4,"t":"Hi","by":{"n":"alice","m":"a.person@mail.example"}}`), "slight"},
		"an order":       {"/o/41", jsonBody(order), "none"},
		"a CSRF token": {
			"/form", page(`<p>Say hello</p><script>var csrf_token = "` + strings.Repeat("a8Xk2", 6) + `"</script>`), "none",
		},
	} {
		w := newWorld()
		w.test(trial{line: c.line, captured: c.answer, visitor: c.answer})
		got, outcome := "none", w.outcomesAt(c.line)[1]
		if outcome.Leak != nil {
			got = map[bool]string{true: "grave", false: "slight"}[outcome.Leak.Grave]
		}
		if got != c.want || outcome.Verdict != access.Public {
			t.Errorf("%s: got %s, want %s: %+v", name, got, c.want, outcome)
		}
	}
}

func TestContactDetailsInAnArticleThatTheFrontPageLinksArePublished(t *testing.T) {
	article := page(`<h1>Knots</h1><p>By alice. Call me on +44 7700 900417, or write to a.person@mail.example</p>`)
	for link, wantGrave := range map[string]bool{"/?p=11": false, "/?p=12": true} {
		w := newWorld()
		front := page(`<p>The newest from our crag</p><a href="` + link + `">Read on</a>`)
		w.test(trial{line: "/", captured: front, visitor: front})
		w.test(trial{line: "/?p=11", captured: article, visitor: article})
		if leak := w.outcomesAt("/?p=11")[1].Leak; leak == nil || leak.Grave != wantGrave {
			t.Errorf("%s: %+v", link, leak)
		}
	}
}

func TestTitlesInACollectionAreOneEndpoint(t *testing.T) {
	for path, want := range map[string]string{
		"/tickets/vpn-down/notes?x=1": "/tickets/{slug}/notes", "/settings/two-factor": "/settings/two-factor",
		"/tickets/7": "/tickets/{id}", "/account/change-password": "/account/change-password",
	} {
		if got := Endpoint(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

func TestARecordsPictureIsNotStatic(t *testing.T) {
	for path, want := range map[string]bool{
		"/scans/102/page-1.png": false, "/receipts/7.png": false, "/logo.png": true,
		"/assets/12/logo.png": true, "/avatars/7.png": true,
	} {
		if got := IsStatic(store.Summary{Method: "GET", Path: path, Type: "image/png"}); got != want {
			t.Errorf("%s: static is %t", path, got)
		}
	}
}

func TestNeighbours(t *testing.T) {
	next := func(owner string) reply {
		return jsonBody(`{"nr":42,"besitzer":"` + owner + `","ware":"Gurt blau","summe":74.5,"stand":"2027-01-02T10:00:00Z"}`)
	}
	for name, c := range map[string]struct {
		answer, visitor, listed reply
		want                    access.Verdict
	}{
		"another's":         {next("carol"), unauthorised, "", access.Exposed},
		"their own":         {next("alice"), unauthorised, "", access.Own},
		"refused":           {forbidden, unauthorised, "", access.Denied},
		"an error with 200": {jsonBody(`{"fehler":"nein"}`), unauthorised, "", access.Denied},
		"public":            {next("carol"), jsonBody(order), "", access.Public},
		"in their list":     {next("carol"), unauthorised, "200||[" + next("carol")[36:] + "]", access.Shared},
	} {
		w := newWorld()
		w.browse("alice", "/o", c.listed)
		w.test(trial{line: "/o/41", captured: jsonBody(order), other: forbidden, visitor: c.visitor})
		w.judge.Outcomes()
		if got := w.judge.Neighbour(w.exchange("alice", "/o/42", c.answer)); got.Verdict != c.want {
			t.Errorf("%s: want %s: %+v", name, c.want, got)
		}
	}
}

// BenchmarkCell reads and judges an address whose owner and one other user each get a page of 100 kB.
func BenchmarkCell(b *testing.B) {
	var body strings.Builder
	for i := 0; body.Len() < 100_000; i++ {
		fmt.Fprintf(&body,
			`<div class="row item"><a class="link" href="/orders/%d"><svg viewBox="0 0 16 16"><path d="M1 2h3v4z"/></svg>`+
				"Order %d</a>\n\t<span class=\"note\">Rope and chalk, sent on 2027-01-02 to depot %d</span></div>\n", i, i, i*7)
	}
	w := newWorld()
	answer := func(user string) Attempt {
		return Attempt{Exchange: w.exchange(user, "/orders", page(body.String())), As: user}
	}
	row := Row{Captured: answer("alice").Exchange, Baseline: answer("alice")}
	row.Others = []Attempt{answer("bob"), {Exchange: w.exchange(access.Nobody, "/orders", toLogin), As: access.Nobody}}
	for b.Loop() {
		j := New([]User{{Name: "alice"}, {Name: "bob"}})
		j.Add(row)
		if got := j.Outcomes()[0][0]; got.Verdict != access.Exposed {
			b.Fatal(got)
		}
	}
}
