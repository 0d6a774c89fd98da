package identity

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"belay/internal/httpmsg"
)

// plainName also matches the stand-in of a user who logs in by mail address or phone number, since that tells users apart.
var plainName = regexp.MustCompile(`^(?:[\pL\pN_.@+\\ -]+|\[(?:EMAIL|PHONE):\w+\])$`)

// longestName is checked apart from plainName, because a count in the pattern would take 5 ms of every start to compile.
const longestName = 80

// readNames fills in names. It takes each name from the redacted login, so that a model cannot confirm a guess at a
// hidden one.
func (f *finder) readNames(ctx context.Context) error {
	f.names = map[account]string{}
	for _, s := range slices.Backward(f.sessions) {
		if _, done := f.names[s.account]; done || s.nameExchange == 0 {
			continue
		}
		x, err := f.store.Exchanges.Get(ctx, s.nameExchange)
		if err != nil {
			return err
		}
		f.names[s.account] = ""
		_, request, _ := f.Redactor.Exchange(x)
		name := fieldsOf(httpmsg.Parse(request.Searchable())).user()
		if plainName.MatchString(name) && utf8.RuneCountInString(name) <= longestName && !f.hides(x) {
			f.names[s.account] = name
		}
	}
	return nil
}

func (f *finder) byName() (found Identity, err error) {
	err = errors.New("no login on this site shows that user name")
	var chosen *session
	for _, s := range f.namedLogins() {
		if !strings.EqualFold(f.names[s.account], strings.TrimSpace(f.Name)) {
			continue
		}
		switch identity, why := f.newestIdentity(s, ""); {
		case why == nil && chosen != nil:
			return Identity{}, fmt.Errorf("that name logged in at #%d and at #%d, which may be two users",
				s.nameExchange, chosen.nameExchange)
		case why == nil:
			found, err = identity, nil
			chosen = s
		case chosen == nil:
			err = why
		}
	}
	return found, err
}

// namedLogins returns the last login of each account that has a name to show, newest first.
func (f *finder) namedLogins() (last []*session) {
	listed := map[account]bool{}
	for _, s := range slices.Backward(f.sessions) {
		if s.nameExchange != 0 && f.names[s.account] != "" && !listed[s.account] {
			listed[s.account] = true
			last = append(last, s)
		}
	}
	return last
}

func (f *finder) hintAtUsers() string {
	const most = 12
	var list []string
	for _, s := range f.namedLogins() {
		list = append(list, fmt.Sprintf("%s (#%d)", f.names[s.account], s.nameExchange))
		if len(list) == most {
			break
		}
	}
	if list == nil {
		return "give the id of an exchange that the user made"
	}
	return "give the id of an exchange that the user made, or one of: " + strings.Join(list, ", ")
}
