package requests

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"belay/agent/internal/gate"
	"belay/agent/internal/request"
	"belay/agent/internal/send"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/prepare"
	"belay/agent/internal/tools/swap"
	"belay/internal/httpmsg"
	"belay/internal/users"
	"belay/privacy"
)

// UserLogin names the tool that logs a user in again. Its output offers the tool itself while a step is left.
const UserLogin = "user_login"

// fetchesForm is the purpose of the request that comes before a login.
const fetchesForm = "form"

type loginArgs struct {
	User request.Value `json:"user"`
}

func (f Family) loginTool() tools.Tool {
	return sendingTool(f, "http1_request", tools.Definition[loginArgs]{
		Name: privacy.Fixed(UserLogin),
		Description: privacy.Fixed("Log a user in again with their captured login, when their session is dead. " +
			"user: their name, or the id of an exchange of theirs. A login with a form takes two calls."),
		Prepare: f.prepareLogin,
		Run:     f.logIn,
	})
}

// A loginPlan says how far the logging in of a user has come.
type loginPlan struct {
	swapper    *swap.Swapper
	user, name string // the real name, and the one for a model
	unnamed    bool   // nothing would tie a new session to the user
	login      httpmsg.Exchange
	form       *swap.LoginForm  // nil if the login needs none
	fresh      httpmsg.Exchange // the copy of the form that belay has fetched, if it has
}

func (p loginPlan) needsForm() bool { return p.form != nil && p.fresh.ID == 0 }

// byHand ends an error with the way out that is always left.
func (p loginPlan) byHand(why error) error {
	if p.unnamed {
		return fmt.Errorf("%w; the tester must log in again in the browser, and join the new user to this one with /users merge %s NEW",
			why, p.name)
	}
	return fmt.Errorf("%w; the tester must log in as %s in the browser, and belay then uses that session", why, p.name)
}

func (f Family) planLogin(ctx context.Context, args loginArgs) (p loginPlan, err error) {
	roster, swapper, err := f.swapper(ctx)
	if err != nil {
		return p, err
	}
	who, err := swapper.Resolve(ctx, args.User.Text(), f.Traffic)
	if err != nil {
		return p, err
	}
	user, known := roster.User(who.User)
	if !known {
		return p, errors.New("that is no known user; give a user's name, or the id of an exchange that one made")
	}
	p = loginPlan{swapper: swapper, user: user.Name, name: swapper.Shown(user.Name), unnamed: !user.Named}
	p.login, err = f.capturedLogin(ctx, user)
	if err != nil {
		return p, p.byHand(err)
	}
	p.form, err = swapper.FormOf(ctx, p.login)
	if err == nil && p.form != nil {
		p.fresh, err = swapper.FreshCopy(ctx, p.form)
	}
	return p, err
}

func (f Family) prepareLogin(ctx context.Context, args loginArgs, call *gate.Call) error {
	call.LogsIn, call.UsesSessions = true, true // its second step needs the form that its first has fetched
	plan, err := f.planLogin(ctx, args)
	if err != nil {
		return err
	}
	if plan.needsForm() {
		return f.prepareForm(ctx, plan, call)
	}
	wanted, err := f.captured(ctx, replayArgs{ID: tools.ExchangeID(plan.login.ID)}, call)
	if err != nil {
		return err
	}
	if err := plan.swapper.RenewLogin(ctx, plan.login, plan.form, plan.fresh, &wanted); err != nil {
		return err
	}
	if plan.form == nil {
		call.Remark(fmt.Sprintf("repeats %s's login from #%d", plan.name, plan.login.ID))
	} else {
		call.Remark(fmt.Sprintf("step 2 of 2: repeats %s's login from #%d, with the cookies and hidden fields of the form in #%d",
			plan.name, plan.login.ID, plan.fresh.ID))
	}
	return f.Preparer.Add(ctx, call, wanted)
}

func (f Family) prepareForm(ctx context.Context, plan loginPlan, call *gate.Call) error {
	from := plan.form.Captured
	if from.ID == 0 {
		from = plan.login
	}
	wanted, err := f.captured(ctx, replayArgs{ID: tools.ExchangeID(from.ID)}, call)
	if err != nil {
		return err
	}
	if err := plan.swapper.AsVisitor(ctx, from, plan.form, &wanted); err != nil {
		return err
	}
	if from.ID == plan.login.ID {
		turnIntoGet(&wanted, plan.form.Path, plan.swapper.Shown(plan.form.Path))
	}
	call.Remark("step 1 of 2: fetches a fresh login form for " + plan.name)
	if err := f.Preparer.Add(ctx, call, wanted); err != nil {
		return err
	}
	call.Requests[0].Purpose = fetchesForm
	return nil
}

// turnIntoGet makes the request for a page out of a login. Shown is the page's path as a model may see it.
func turnIntoGet(login *prepare.Request, path, shown string) {
	for r, target := range map[*request.Request]string{&login.Masked: path, &login.Draft: shown} {
		r.Method, r.Target, r.Body = http.MethodGet, target, ""
		for _, name := range []string{"Content-Type", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Origin"} {
			r.Remove(name)
		}
	}
}

func (f Family) logIn(ctx context.Context, args loginArgs, run tools.Invocation) (tools.Output, error) {
	sent, err := f.Sender.Send(ctx, run.Permit, run.Notify)
	if err != nil {
		return tools.Output{}, err
	}
	ctx = context.WithoutCancel(ctx)
	plan, err := f.planLogin(ctx, args)
	switch {
	case err != nil:
		return tools.Output{}, fmt.Errorf("#%d was sent, but %w", sent.ID, err)
	case run.Requests[0].Purpose != fetchesForm:
		return f.loginOutcome(ctx, plan, sent)
	case plan.needsForm():
		return tools.Output{}, plan.byHand(fmt.Errorf("#%d, with status %d, lacks the form that the login needs", sent.ID, sent.Status))
	}
	output := tools.Text(fmt.Sprintf("#%d has a fresh form. %s is not logged in yet: the next call of %s sends the login.",
		sent.ID, plan.name, UserLogin))
	output.Offers = []string{UserLogin}
	return output, nil
}

func (f Family) loginOutcome(ctx context.Context, plan loginPlan, sent send.Sent) (tools.Output, error) {
	x, err := f.Store.Exchanges.Get(ctx, sent.ID)
	if err != nil {
		return tools.Output{}, err
	}
	if asksForSecondFactor(httpmsg.Parse(x.Response)) {
		return tools.Output{}, plan.byHand(fmt.Errorf("#%d asks for a second factor", sent.ID))
	}
	roster, err := f.Users.Roster(ctx)
	if err != nil {
		return tools.Output{}, err
	}
	user, _ := roster.User(plan.user)
	if !slices.ContainsFunc(user.Sessions, func(s users.Session) bool { return s.Login == sent.ID && s.State != users.Dead }) {
		return tools.Output{}, plan.byHand(fmt.Errorf("the login #%d, with status %d, began no session, "+
			"and trying again may lock the account", sent.ID, sent.Status))
	}
	text := fmt.Sprintf("%s is logged in again, at #%d; as: %[1]q sends the new session.", plan.name, sent.ID)
	if plan.form != nil {
		text += fmt.Sprintf("\nIts CSRF token may come only with its first page: open one as %s before a request that needs it.",
			plan.name)
	}
	return tools.Text(text), nil
}
