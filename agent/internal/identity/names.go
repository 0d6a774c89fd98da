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

var plainName = regexp.MustCompile(`^[\pL\pN_.@+\\ -]+$`)

// longestName is no count in the pattern, which would then take 5 ms of every start to compile.
const longestName = 80

// readNames takes each name from the redacted login, so that none can be guessed.
func (f *finder) readNames(ctx context.Context) error {
	f.names = map[account]string{}
	for _, s := range slices.Backward(f.sessions) {
		if _, done := f.names[s.account]; done || s.named == 0 {
			continue
		}
		x, err := f.store.Exchanges.Get(ctx, s.named)
		if err != nil {
			return err
		}
		f.names[s.account] = ""
		_, request, _ := f.Redactor.Exchange(x)
		if name := fieldsOf(httpmsg.Parse(request.Searchable())).user(); plainName.MatchString(name) && utf8.RuneCountInString(name) <= longestName && !f.hides(x) {
			f.names[s.account] = name
		}
	}
	return nil
}

func (f *finder) byName() (found Identity, err error) {
	err = errors.New("no login on this site shows that user name")
	var chosen *session
	for _, s := range f.users() {
		if !strings.EqualFold(f.names[s.account], strings.TrimSpace(f.Name)) {
			continue
		}
		switch one, why := f.newest(s, ""); {
		case why == nil && chosen != nil:
			return Identity{}, fmt.Errorf("that name logged in at #%d and at #%d, which may be two users", s.named, chosen.named)
		case why == nil:
			found, err, chosen = one, nil, s
		case chosen == nil:
			err = why
		}
	}
	return found, err
}

// users returns the last login of each account that has a name to show, newest first.
func (f *finder) users() (last []*session) {
	listed := map[account]bool{}
	for _, s := range slices.Backward(f.sessions) {
		if s.named != 0 && f.names[s.account] != "" && !listed[s.account] {
			listed[s.account], last = true, append(last, s)
		}
	}
	return last
}

func (f *finder) choices() string {
	const most = 12
	var list []string
	for _, s := range f.users() {
		if list = append(list, fmt.Sprintf("%s (#%d)", f.names[s.account], s.named)); len(list) == most {
			break
		}
	}
	if list == nil {
		return "give the id of an exchange that the user made"
	}
	return "give the id of an exchange that the user made, or one of: " + strings.Join(list, ", ")
}
