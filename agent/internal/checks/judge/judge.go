// Package judge decides, from content, whether one user gets what is another's. It sends nothing.
//
// An answer is cut into phrases. Those that are on nearly every page are the frame, and the rest is the owner's content,
// in which data weighs and wording does not. The judge looks for that content in the other answer. If it is there, the
// other user's own browsing decides whether they are meant to have it.
//
// Make a [Judge], give it the traffic with [Judge.Browsed] and the test's answers with [Judge.Add], and call
// [Judge.Outcomes]. It reads unredacted text. Of an Outcome, only Shown and Leak.Quote hold any.
//
// # The frame and the content
//
// Phrases leave out dates, times and ages such as "2 minutes ago", and a binary file is cut into runs of bytes. The frame is
// what is on three in four of a user's pages or JSON endpoints, what stands in a nav or in a page's header, aside or footer,
// and what comes and goes on several pages. In the content, what the owner typed, personal data and secrets weigh most. No
// field name counts, so the judge works in any language. If other data stands in the same places, the page is the other
// user's own.
//
// # What counts as meant
//
// The evidence is the other user's own browsing, never what belay sent. They are meant to get an address if:
//
//   - Their browser was served it, or was given a link to it or an API list that describes the record.
//   - It is a part of a private record that they are meant to read. A page must also be linked from there.
//   - It has nothing private, and their own pages lead to it.
//   - They are an administrator, by their role or because they use an administration area that the owner does not.
//
// A refusal in their own browsing outweighs a link. A link does not count if it has appeared with nothing in the traffic that
// could have shared it, since a flaw shows its own links.
package judge

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"belay/internal/access"
	"belay/internal/endpoint"
	"belay/internal/httpmsg"
	"belay/internal/users"
	"belay/privacy"
)

// A User is an account that takes part in a test.
type User struct {
	Name      string
	Aliases   []string // other names by which the application shows the user
	Logins    []int64  // the exchanges in which they logged in
	Unnamed   bool     // no login shows the account, so it may be another of the users
	Role      string
	RoleGiven bool // the tester has set the role, so nothing else is inferred
}

// A Row is one address of one owner, with all that was sent to test it.
type Row struct {
	Captured httpmsg.Exchange
	Baseline Attempt   // the captured request, sent again as its owner
	Others   []Attempt // as other users, and as access.Nobody
}

// An Attempt is a request that belay sent as a user.
type Attempt struct {
	httpmsg.Exchange
	As string
	// Kind is equal for credentials that stand in for each other, such as two users' session cookies.
	Kind string
	// Session is equal for attempts that live and die together.
	Session users.SessionID
	// KeepsSecret says that the request holds a secret that may admit it, whoever sends it.
	KeepsSecret bool
}

// An Outcome is the verdict on one attempt.
type Outcome struct {
	Verdict access.Verdict
	Reason  string
	Shown   []string // some of the owner's content that the answer has, the most telling first
	Retry   string   // the user whose dead session or missing token prevented a verdict
	Evidence
}

// Evidence is what a finding needs to know of an outcome besides its verdict.
type Evidence struct {
	Leak    *Leak // set if a request with no login was served personal data or secrets
	Changed bool  // the request changes state
	// Holds says what is sensitive in the owner's content that was exposed: "a secret", "personal data" or nothing.
	Holds string
}

// A Judge holds the evidence of one test. It is not safe for concurrent use.
type Judge struct {
	viewers  map[string]*viewer
	nobody   *viewer
	names    set // of all users
	rows     []*row
	deaths   deaths
	rotating set // see findRotating
	words    *vocabulary
	finder   privacy.SightingFinder
}

// New returns a judge for some users.
func New(users []User) *Judge {
	j := &Judge{viewers: map[string]*viewer{}, names: set{}, rotating: set{}}
	j.words = newVocabulary(j.names)
	j.nobody = j.viewer(access.Nobody)
	for _, u := range users {
		v := j.viewer(u.Name)
		v.User = u
		for _, name := range append([]string{u.Name}, u.Aliases...) {
			v.names.add(hashOf(name))
			j.names.add(hashOf(name))
		}
	}
	return j
}

func (j *Judge) viewer(name string) *viewer {
	if j.viewers[name] == nil {
		j.viewers[name] = &viewer{
			User: User{Name: name}, browsing: newBrowsing(), names: set{}, frame: newFrame(j.rotating), served: map[servedAs]int64{},
		}
		j.words.typed = append(j.words.typed, j.viewers[name].typed)
	}
	return j.viewers[name]
}

// Browsed takes in an exchange that a user made without belay, or access.Nobody for a visitor. Call it oldest first.
func (j *Judge) Browsed(user string, x httpmsg.Exchange) {
	v, s := j.viewer(user), splitter{names: j.names}
	request := httpmsg.Parse(x.Request)
	a := readAnswer(x, s)
	u, err := url.Parse(x.Target.URL(request.Path()))
	if err != nil {
		return
	}
	if !OnlyReads(request) && !slices.Contains(v.Logins, x.ID) {
		v.addChange(x.ID, request, s, j.nobody.browsing)
	}
	v.addAnswer(a, v.visits[requestKey(u, request)])
	if !OnlyReads(request) || !a.answered() || a.status >= 500 {
		return
	}
	v.frame.add(addressKey(u), endpoint.Template(u.Path), a)
	j.words.learn(u.Path)
	served := a.served() || a.status == http.StatusNotModified
	v.visits[requestKey(u, request)] = visit{id: x.ID, served: served, whole: a.served() && !a.cut}
	if a.served() && slices.ContainsFunc(strings.Split(u.Path, "/"), namesAdminArea) {
		v.adminPages[addressKey(u)] = x.ID
	}
}

// Add takes in a row whose baseline has been sent.
func (j *Judge) Add(given Row) {
	request := httpmsg.Parse(given.Captured.Request)
	r := &row{
		changesState: !OnlyReads(request), owner: j.viewer(given.Baseline.As),
		captured: readAnswer(given.Captured, splitter{names: j.names}), marks: j.marksIn(given.Baseline.Exchange),
	}
	r.address = readAddress(given.Captured.Target, request, j.words)
	r.baseline = j.read(r, given.Baseline)
	r.baseline.lacksToken = LacksToken(given.Captured.Request, given.Baseline.Request)
	if r.baseline.served() {
		r.owner.served[servedAs{r.key, r.baseline.kind}] = r.baseline.id
	}
	secrets := j.secretsIn(given.Captured)
	for _, attempt := range given.Others {
		c := j.read(r, attempt)
		carries := func(secret string) bool { return bytes.Contains(attempt.Request, []byte(secret)) }
		c.keepsOwners = slices.ContainsFunc(secrets, carries)
		c.lacksToken = LacksToken(given.Captured.Request, attempt.Request)
		c.pieces, c.objects = nil, nil // only the baseline is quoted
		r.cells = append(r.cells, c)
		if c.viewer == j.nobody {
			r.anonymous = c
		}
	}
	j.rows = append(j.rows, r)
}

func (j *Judge) read(r *row, attempt Attempt) *cell {
	c := &cell{viewer: j.viewer(attempt.As), kind: attempt.Kind, session: attempt.Session, keepsSecret: attempt.KeepsSecret}
	c.answer = readAnswer(attempt.Exchange, splitter{names: j.names, marked: r.marks.words})
	c.viewer.frame.add(r.key, r.template, c.answer)
	return c
}

// Outcomes judges every row, and returns an outcome for each of its Others. Call it once.
func (j *Judge) Outcomes() [][]Outcome {
	findRotating(j.rows, j.rotating)
	for _, r := range j.rows {
		j.compareAll(r)
	}
	j.deaths = findDeaths(j.rows)
	for _, r := range j.rows {
		r.decideByContent(j.deaths)
	}
	for _, v := range j.viewers {
		if v != j.nobody {
			j.decideWhatIsMeant(v)
		}
	}
	doubtTwins(j.rows)
	excusePublished(j.rows)
	public := publicTexts(j.rows)
	all := make([][]Outcome, len(j.rows))
	for i, r := range j.rows {
		for _, c := range r.cells {
			if c.Verdict == access.Exposed || c.Verdict == access.Shared || c.Verdict == access.Public {
				c.Shown, c.Holds = r.quotes(c, public), c.sensitiveNews()
			}
			c.Changed = r.changesState
			all[i] = append(all[i], c.Outcome)
		}
	}
	return all
}

func (j *Judge) compareAll(r *row) {
	r.content = contentOf(r.baseline.answer, r.captured, r.owner)
	for _, c := range r.cells {
		c.comparison = compare(r.baseline.answer, r.content, c.answer, r.owner, c.viewer, j.nobody.browsing)
	}
	if r.captured.served() && len(r.captured.phrases) > 0 {
		captured := contentOf(r.captured, r.baseline.answer, r.owner)
		r.baseline.comparison = compare(r.captured, captured, r.baseline.answer, r.owner, r.owner, j.nobody.browsing)
	} else { // there is nothing that the baseline could have lost
		r.baseline.samePage = true
	}
}
