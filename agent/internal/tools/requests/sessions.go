package requests

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/swap"
	"belay/internal/access"
	"belay/internal/httpmsg"
	"belay/internal/users"
	"belay/privacy"
)

// swapper returns the users as they stand now, and a swapper for them.
func (f Family) swapper(ctx context.Context) (*users.Roster, *swap.Swapper, error) {
	roster, err := f.Users.Roster(ctx)
	if err != nil {
		return nil, nil, err
	}
	s, err := swap.New(ctx, f.Store, f.Vault, roster)
	return roster, s, err
}

// markLogin notes that a call logs in, if its request is made from a captured login or is most like one.
func (f Family) markLogin(ctx context.Context, call *gate.Call) error {
	if call.From.ID == 0 {
		return nil
	}
	roster, err := f.Users.Roster(ctx)
	if err != nil {
		return err
	}
	session, _ := roster.SessionOf(call.From.ID)
	call.LogsIn = call.LogsIn || session.Login == call.From.ID
	return nil
}

// swapCredentials gives a request that was built from x the credentials of the user that as names. It says so on the card.
func (f Family) swapCredentials(
	ctx context.Context, as string, x httpmsg.Exchange, wanted *prepare.Request, call *gate.Call,
) error {
	roster, s, err := f.swapper(ctx)
	if err != nil {
		return err
	}
	who, err := s.Resolve(ctx, as, f.Traffic)
	if err != nil {
		return err
	}
	var swapped swap.Result
	if who.User == "" {
		swapped, err = s.AsExchange(ctx, x, who.Exchange, wanted)
	} else {
		swapped, err = s.As(ctx, x, who.User, wanted)
	}
	if err != nil {
		return err
	}
	call.UsesSessions = who.User != "" && who.User != access.Nobody
	name := s.Shown(who.User)
	switch {
	case who.User == access.Nobody:
		call.Remark("the login's cookies, headers and tokens are taken out")
	case who.User == "":
		call.Remark(fmt.Sprintf("uses exactly the credentials of #%d", who.Exchange.ID))
	case swapped.Session.Login != 0:
		call.Remark(fmt.Sprintf("uses %s's session from the login in #%d", name, swapped.Session.Login))
	default:
		call.Remark("uses " + name + "'s newest session")
	}
	if swapped.Session.State == users.Dead {
		warnOfDead(call, name, swapped.Session)
	}
	call.Warn(swapped.Warnings...)
	if owner, known := roster.MakerOf(x.ID); swapped.KeepsSecret && (!known || owner.User != who.User) {
		call.Warn("the URL or body still holds a secret of the original, which alone may grant access")
	}
	return nil
}

func warnOfDead(call *gate.Call, name string, newest users.Session) {
	call.Warn(fmt.Sprintf("the newest session of %s is dead (%s); /login %[1]s logs in again", name, newest.Why))
}

// A standing says whether the session that a replay uses is still its user's current one. The zero value is nothing to tell.
type standing struct {
	user, shown string        // the real name, and the one for a model
	used        users.Session // the one that the request has
	newer       users.Session // of the same kind, and not dead; zero if there is none
}

// standingOf tells of the session that a replay of an exchange has, with as or with the captured credentials.
func (f Family) standingOf(ctx context.Context, id int64, as string) (standing, error) {
	roster, s, err := f.swapper(ctx)
	if err != nil {
		return standing{}, err
	}
	x, err := f.Store.Exchanges.Get(ctx, id)
	if err != nil {
		return standing{}, err
	}
	captured := strings.TrimSpace(as) == ""
	if captured {
		as = fmt.Sprint(id)
	}
	who, err := s.Resolve(ctx, as, f.Traffic)
	user, known := roster.User(who.User)
	if err != nil || !known {
		return standing{}, err
	}
	newest, lacks := roster.Credentials(user.Name, x.Target, x.Request)
	st := standing{user: user.Name, shown: s.Shown(user.Name), used: newest.Session}
	if !captured {
		return st, nil
	}
	maker, _ := roster.MakerOf(id)
	at := slices.IndexFunc(user.Sessions, func(session users.Session) bool { return session.ID == maker.Session })
	if at < 0 || user.Sessions[at].Login == id || len(users.Carried(httpmsg.Parse(x.Request))) == 0 {
		return standing{}, nil // the request does not depend on a session
	}
	st.used = user.Sessions[at]
	if lacks == nil && newest.SameKind && newest.Session.ID != st.used.ID && newest.Session.State != users.Dead {
		st.newer = newest.Session
	}
	return st, nil
}

// describe says what is wrong with the session and what to do about it, or returns "". LogIn is the way to log in again.
func (st standing) describe(logIn string) string {
	dead := st.used.State == users.Dead
	switch {
	case st.newer.ID != 0 && dead:
		return fmt.Sprintf("this session of %s is dead (%s); as: %[1]q sends the newer one, from #%[3]d",
			st.shown, st.used.Why, st.newer.ID)
	case st.newer.ID != 0:
		return fmt.Sprintf("%s has a newer session than this one, from #%d; as: %[1]q sends that", st.shown, st.newer.ID)
	case dead:
		return fmt.Sprintf("this session of %s is dead (%s); %s logs in again", st.shown, st.used.Why, logIn)
	}
	return ""
}

// remarkOnCapturedSession says on the card of a replay with no as if its session is dead, or is not its user's newest.
func (f Family) remarkOnCapturedSession(ctx context.Context, call *gate.Call) error {
	st, err := f.standingOf(ctx, call.From.ID, "")
	switch dead := st.used.State == users.Dead; {
	case dead && st.newer.ID != 0:
		call.Warn(fmt.Sprintf("this session of %s is dead (%s); a replay as %[1]s would use the newer one, from #%[3]d",
			st.shown, st.used.Why, st.newer.ID))
	case dead:
		call.Warn(st.describe("/login " + st.shown))
	case st.newer.ID != 0:
		call.Remark(fmt.Sprintf("%s has a newer session than this one, from #%d; a replay as %[1]s would use it",
			st.shown, st.newer.ID))
	}
	return err
}

// noteOnSession tells the model and the tester if a replay's session is now known to be dead, or is not its user's newest.
func (f Family) noteOnSession(ctx context.Context, args replayArgs, run tools.Invocation, output tools.Output) tools.Output {
	st, err := f.standingOf(ctx, int64(args.ID), args.As.Text())
	note := st.describe("the tool " + UserLogin)
	if err != nil || note == "" { // the request was sent, so its result matters more than the note
		return output
	}
	if st.newer.ID == 0 {
		run.Notify(fmt.Sprintf("The session of %s is dead (%s). /login %[1]s logs in again.", st.user, st.used.Why))
		output.Offers = append(output.Offers, UserLogin)
	}
	render := output.Render
	output.Render = func(ctx context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		text, err := render(ctx, r)
		return privacy.Join(text, privacy.Fixed("\nbelay: "), r.Text(note)), err
	}
	return output
}
