package users

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"belay/internal/store"
	"belay/internal/store/filter"
)

// A Command is one way for the tester to correct the users. The screen and the command line offer the same ones.
type Command struct {
	Name, Arguments, Help string
	fewest, most          int
	run                   func(edit, context.Context, []string) (string, error)
}

// Commands returns the commands.
func Commands() []Command {
	return []Command{
		{"name", "OLD NEW", "Rename a user", 2, 2, edit.rename},
		{"role", "NAME [ROLE]", "Give a user a role, or take it away", 1, math.MaxInt, edit.setRole},
		{"merge", "NAME OTHER", "Make two users one", 2, 2, edit.merge},
		{"split", "NAME|#ID [NEW]", "Undo a merge, or make a user of the session of an exchange", 1, 2, edit.split},
		{"assign", "ID NAME", "Say whose an exchange is, and its session if that has no name", 2, 2, edit.assign},
	}
}

// CommandFor returns the command that the first word names, if it takes the others. Its error lists the right forms.
func CommandFor(words []string) (Command, error) {
	var forms []string
	for _, c := range Commands() {
		form := c.Name + " " + c.Arguments
		switch n := len(words) - 1; {
		case n < 0 || words[0] != c.Name:
			forms = append(forms, form)
		case n < c.fewest || n > c.most:
			return c, errors.New("use " + form)
		default:
			return c, nil
		}
	}
	return Command{}, errors.New("use one of: " + strings.Join(forms, ", "))
}

// Run runs the command that the first word names, and returns a sentence that says what it did.
func (d *Directory) Run(ctx context.Context, words []string) (string, error) {
	c, err := CommandFor(words)
	if err != nil {
		return "", err
	}
	r, err := d.Roster(ctx)
	if err != nil {
		return "", err
	}
	return c.run(edit{d, r}, ctx, append(slices.Clone(words[1:]), ""))
}

// An edit makes one decision about the users of a roster. Its commands get an empty word for one that was left out.
type edit struct {
	directory *Directory
	roster    *Roster
}

func (e edit) decide(ctx context.Context, d store.UserDecision) error {
	return e.directory.store.Users.Decide(ctx, d)
}

func (e edit) find(name string) (*group, error) {
	if u := e.roster.group(name); u != nil {
		return u, nil
	}
	return nil, fmt.Errorf("no user is called %s; list the users to see their names", name)
}

// checkNewName refuses a name that cannot be given to the user u, who is nil if new.
func (e edit) checkNewName(name string, u *group) error {
	switch other := e.roster.group(name); {
	case strings.EqualFold(name, filter.NoUser):
		return errors.New("the name none stands for no login; choose another")
	case !isPlainName(name) || name != strings.TrimSpace(name) || strings.Trim(name, "@0123456789") == "":
		return errors.New("a name has up to 80 letters, digits and . _ - + @, and is not just a number; choose another")
	case other != nil && other != u:
		return fmt.Errorf("there is a user %s already; merge the two, or choose another name", other.Name)
	}
	return nil
}

func (e edit) exchangeID(ctx context.Context, word string) (int64, error) {
	id, err := strconv.ParseInt(strings.TrimLeft(word, "#@"), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is not the id of an exchange; the history lists the ids", word)
	}
	_, err = e.directory.store.Exchanges.Get(ctx, id)
	return id, err
}

func (e edit) rename(ctx context.Context, words []string) (string, error) {
	u, err := e.find(words[0])
	if err := cmp.Or(err, e.checkNewName(words[1], u)); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s is now called %s", u.Name, words[1]),
		e.decide(ctx, store.UserDecision{Kind: decideName, Subject: e.roster.grouping.anchorsOf(u), Text: words[1]})
}

func (e edit) setRole(ctx context.Context, words []string) (string, error) {
	u, err := e.find(words[0])
	if err != nil {
		return "", err
	}
	role, done := strings.TrimSpace(strings.Join(words[1:], " ")), u.Name+" has no role"
	if role != "" {
		if !isPlainName(role) {
			return "", errors.New("a role has up to 80 letters, digits and . _ - + @; choose another")
		}
		done = u.Name + " has the role " + role
	}
	return done, e.decide(ctx, store.UserDecision{Kind: decideRole, Subject: e.roster.grouping.anchorsOf(u), Text: role})
}

func (e edit) merge(ctx context.Context, words []string) (string, error) {
	u, err := e.find(words[0])
	other, otherErr := e.find(words[1])
	switch {
	case err != nil || otherErr != nil:
		return "", cmp.Or(err, otherErr)
	case u == other:
		return "", errors.New("that is one user already; name two")
	case !u.Named && other.Named:
		u, other = other, u
	}
	g := e.roster.grouping
	return fmt.Sprintf("%s is now a part of %s", other.Name, u.Name),
		e.decide(ctx, store.UserDecision{Kind: decideMerge, Subject: g.anchorsOf(u), Other: g.anchorsOf(other)})
}

func (e edit) split(ctx context.Context, words []string) (string, error) {
	if strings.Trim(words[0], "#@0123456789") == "" && e.roster.group(words[0]) == nil {
		return e.splitSession(ctx, words[0], words[1])
	}
	var decisions []int64
	var names []string
	for _, u := range e.roster.grouping.groups {
		for _, m := range u.merges {
			if strings.EqualFold(u.Name, words[0]) || e.roster.group(words[0]) == nil && strings.EqualFold(m.name, words[0]) {
				decisions, names = append(decisions, m.decision), append(names, m.name)
			}
		}
	}
	switch {
	case decisions == nil:
		return "", fmt.Errorf("no merge involves %s; to move one session away, give the id of one of its exchanges", words[0])
	case words[1] != "":
		return "", errors.New("users get their former names back; split without a new name, and then rename")
	}
	return "split off " + strings.Join(names, ", "), e.directory.store.Users.Undo(ctx, decisions)
}

func (e edit) splitSession(ctx context.Context, word, name string) (string, error) {
	id, err := e.exchangeID(ctx, word)
	if err == nil && name != "" {
		err = e.checkNewName(name, nil)
	}
	if err == nil && e.roster.grouping.sessionOf(id) == 0 {
		err = fmt.Errorf("#%d belongs to no session; assign it to a user instead", id)
	}
	if err != nil {
		return "", err
	}
	return e.decideOnExchange(ctx, store.UserDecision{Kind: decideSplit, Subject: []int64{id}, Text: name})
}

func (e edit) assign(ctx context.Context, words []string) (string, error) {
	id, err := e.exchangeID(ctx, words[0])
	d := store.UserDecision{Kind: decideAssign, Subject: []int64{id}}
	if u := e.roster.group(words[1]); u != nil {
		d.Other = e.roster.grouping.anchorsOf(u)
	} else if !strings.EqualFold(words[1], filter.NoUser) {
		d.Text, err = words[1], cmp.Or(err, e.checkNewName(words[1], nil))
	}
	if err != nil {
		return "", err
	}
	return e.decideOnExchange(ctx, d)
}

// decideOnExchange stores a decision about one exchange, and says whose it then is.
func (e edit) decideOnExchange(ctx context.Context, d store.UserDecision) (string, error) {
	if err := e.decide(ctx, d); err != nil {
		return "", err
	}
	after, err := e.directory.Roster(ctx)
	if err != nil {
		return "", err
	}
	id := d.Subject[0]
	switch maker, found := after.MakerOf(id); {
	case !found:
		return fmt.Sprintf("#%d has no user", id), nil
	case maker.Session == 0:
		return fmt.Sprintf("#%d belongs to %s", id, maker.User), nil
	default:
		return fmt.Sprintf("#%d and the rest of its session belong to %s", id, maker.User), nil
	}
}
