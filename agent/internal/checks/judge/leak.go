package judge

import (
	"html"
	"maps"
	"slices"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/users"
	"belay/privacy"
)

// A Leak is personal data or secrets in an answer to a request with no login.
type Leak struct {
	Kinds []string // such as "mail address"
	Quote string   // the first of its personal values that is no name, if it has any
	// Grave says that it is a secret or someone's record, and not just a way to get in touch, which sites publish on purpose.
	Grave bool
}

// marks are the personal data and the secrets in an answer.
type marks struct {
	words  map[hash]trait
	values []markedValue
}

type markedValue struct {
	kind     privacy.Kind
	spelling string
	words    set
}

// marksIn asks the redactor's rules about a response. They find the same whatever the mode and the settings.
func (j *Judge) marksIn(x httpmsg.Exchange) marks {
	const shortestWord = 3
	m := marks{words: map[hash]trait{}}
	x.Request = nil
	for _, s := range j.finder.InExchange(x) {
		mark := isPersonal
		switch {
		case s.Place.Part != "body" && s.Place.Part != "" || s.Kind == privacy.Cookie || users.IsCSRF(s.Name):
			continue
		case s.Kind.IsNamedSecret():
			mark = isSecret
		case !s.Kind.IsPersonal() || s.Kind == privacy.Email && isOfficeMailbox(s.Spelling):
			continue
		}
		value := markedValue{kind: s.Kind, spelling: s.Spelling, words: set{}}
		eachWord(html.UnescapeString(s.Spelling), func(word string, _ bool) {
			// A street's other words are ordinary ones.
			if len(word) >= shortestWord && (s.Kind != privacy.Address || len(value.words) == 0) {
				m.words[hashOf(word)] |= mark
				value.words.add(hashOf(word))
			}
		})
		m.values = append(m.values, value)
	}
	return m
}

// isOfficeMailbox reports whether a mail address is one at which an organisation, and not a person, wants to be reached.
func isOfficeMailbox(address string) bool {
	mailbox, _, _ := strings.Cut(strings.ToLower(address), "@")
	return slices.Contains([]string{
		"info", "contact", "contacto", "kontakt", "hello", "help", "support", "service", "sales", "office", "team", "press", "jobs",
		"privacy", "legal", "billing", "security", "abuse", "webmaster", "postmaster", "noreply", "no-reply",
	}, mailbox)
}

// secretsIn returns the keys and tokens in the address of a request.
func (j *Judge) secretsIn(x httpmsg.Exchange) (secrets []string) {
	x.Request, x.Response = []byte(httpmsg.Parse(x.Request).Line+"\r\n\r\n"), nil
	for _, s := range j.finder.InExchange(x) {
		if s.Kind.IsNamedSecret() && !users.IsCSRF(s.Name) {
			secrets = append(secrets, s.Spelling)
		}
	}
	return secrets
}

// leakIn returns the personal data and secrets among what a cell shows of the owner's content, or nil.
func (r *row) leakIn(c *cell) *Leak {
	words, _ := r.markedWordsIn(c)
	kinds := r.kindsIn(words)
	if len(tellingKinds(kinds)) == 0 {
		return nil
	}
	leak := &Leak{Grave: r.isGrave(c, words)}
	isTelling := func(v markedValue) bool { return v.kind.IsPersonal() && v.kind != privacy.Name && v.isIn(words) }
	if i := slices.IndexFunc(r.marks.values, isTelling); i >= 0 {
		leak.Quote = strings.Clone(r.marks.values[i].spelling)
	}
	for _, k := range kinds {
		noun := k.Noun()
		if noun != strings.ToUpper(noun) { // unlike IBAN
			noun = strings.ToLower(noun[:1]) + noun[1:]
		}
		leak.Kinds = append(leak.Kinds, noun)
	}
	return leak
}

// markedWordsIn returns the words of the personal data and secrets that a cell shows, and reports whether it names a user.
func (r *row) markedWordsIn(c *cell) (words set, namesUser bool) {
	words = set{}
	for _, i := range c.shown {
		namesUser = namesUser || i.is(isName)
		if i.is(isPersonal|isSecret) && i.piece >= 0 {
			eachWord(r.baseline.pieces[i.piece], func(word string, _ bool) { words.add(hashOf(word)) })
		}
	}
	return words, namesUser
}

func (r *row) kindsIn(words set) (kinds []privacy.Kind) {
	for _, value := range r.marks.values {
		if !slices.Contains(kinds, value.kind) && value.isIn(words) {
			kinds = append(kinds, value.kind)
		}
	}
	return kinds
}

// tellingKinds leaves out names, since authors' are on most public pages.
func tellingKinds(kinds []privacy.Kind) []privacy.Kind {
	return slices.DeleteFunc(slices.Clone(kinds), func(k privacy.Kind) bool { return k == privacy.Name })
}

func isContact(k privacy.Kind) bool {
	return k == privacy.Email || k == privacy.Phone || k == privacy.Address
}

// isGrave reports whether some of a cell's marked words are a secret or someone's record.
func (r *row) isGrave(c *cell, words set) bool {
	telling := tellingKinds(r.kindsIn(words))
	if len(telling) == 0 {
		return false
	}
	_, namesUser := r.markedWordsIn(c)
	// A mail address beside a comment or a commit is a way to reach its author. In the record itself, it is the record's data.
	isRecord := r.namesSomething() && (namesUser || !c.isPage) && (len(telling) > 1 || telling[0] != privacy.Email) ||
		len(r.records) > 0 && r.baseline.hasOutermost(words)
	return isRecord || slices.ContainsFunc(telling, func(k privacy.Kind) bool { return !isContact(k) })
}

// excusePublished weighs each grave leak again, without the contact details that the site shows visitors beside a user's name.
// An API that repeats a public profile gives nothing more away.
// Neither does an article with its author's details, if the front page leads visitors to it.
func excusePublished(rows []*row) {
	featured := featuredPages(rows)
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.anonymous == nil || r.anonymous.Leak == nil })
	published := set{}
	for _, r := range rows {
		words, namesUser := r.markedWordsIn(r.anonymous)
		onlyContact := !slices.ContainsFunc(tellingKinds(r.kindsIn(words)), func(k privacy.Kind) bool { return !isContact(k) })
		if r.anonymous.isPage && (namesUser && !r.anonymous.Leak.Grave || onlyContact && featured.has(r.key)) {
			maps.Copy(published, words)
		}
	}
	for _, r := range rows {
		words, _ := r.markedWordsIn(r.anonymous)
		unpublished := set{}
		for _, value := range r.marks.values {
			if value.isIn(words) && !value.isIn(published) {
				maps.Copy(unpublished, value.words)
			}
		}
		r.anonymous.Leak.Grave = r.anonymous.Leak.Grave && (len(published) == 0 || r.isGrave(r.anonymous, unpublished))
	}
}

// featuredPages returns the addresses that the site's front page links for a visitor.
func featuredPages(rows []*row) set {
	featured := set{}
	for _, r := range rows {
		if r.template == "/" && r.key == r.bare && r.isOpenToAll() {
			maps.Copy(featured, r.anonymous.links)
		}
	}
	return featured
}

func (v markedValue) isIn(words set) bool {
	for word := range v.words {
		if !words.has(word) {
			return false
		}
	}
	return len(v.words) > 0
}
