package accesstest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools/phrase"
	"belay/agent/internal/tools/swap"
	"belay/internal/access"
	"belay/internal/store"
)

// A plan is what a call has worked out besides its requests.
type plan struct {
	asked   string // the filter and the methods, by which a stopped test is recognised
	goesOn  bool   // it continues the stored test
	cells   []access.Cell
	steps   []step   // one for each request
	dead    []string // the users whose cells wait for a live session
	waiting int      // addresses that the card has no room for

	leftOut   leftOut
	moreUsers int
}

// A step says which cells a request is for.
type step struct {
	exchange int64
	as       string // the owner, for the baseline
}

// A DeadSessionsError says that nothing can be tested until these users have logged in again.
type DeadSessionsError struct{ Users []string }

func (e *DeadSessionsError) Error() string {
	return "no user has a live session: " + phrase.List(e.Users) +
		" must log in again, in the browser or with /login NAME (user_login)"
}

// DeadUsers returns the users whom a prepared call leaves out, or could not be prepared without, because their sessions are dead.
func DeadUsers(call gate.Call, err error) []string {
	if dead, is := errors.AsType[*DeadSessionsError](err); is {
		return dead.Users
	}
	if p, is := call.Plan.(*plan); is {
		return p.dead
	}
	return nil
}

// Continues reports whether a prepared call goes on with the stored test.
func Continues(call gate.Call) bool {
	p, is := call.Plan.(*plan)
	return is && p.goesOn
}

func (f Family) prepare(ctx context.Context, args Args, call *gate.Call) error {
	roster, err := f.Users.Roster(ctx)
	if err != nil {
		return err
	}
	swapper, err := swap.New(ctx, f.Store, f.Vault, roster)
	if err != nil {
		return err
	}
	query, err := f.Traffic.ForPlan(ctx, f.Vault, args.Filter, call, "/access POST ~u /orders")
	if err != nil {
		return err
	}
	p := &plan{asked: strings.Join(append(slices.Clone(call.AllowedMethods), strings.Fields(args.Filter)...), " ")}
	b := builder{Family: f, roster: roster, swapper: swapper, rules: query.Scope, call: call, plan: p}
	if !args.Restart {
		if err := b.goOn(ctx); err != nil {
			return err
		}
	}
	if len(call.Requests) == 0 {
		*p = plan{asked: p.asked}
		if err := b.begin(ctx, query); err != nil {
			return b.forCaller(err)
		}
	}
	call.Plan = p
	b.describe()
	return nil
}

// goOn plans what is left of the stored test, if that was stopped and asked for the same.
func (b *builder) goOn(ctx context.Context) error {
	test, err := b.Store.Access.Test(ctx)
	if err != nil || test.Finished || !test.IsOf(b.plan.asked) {
		return err
	}
	b.plan.goesOn = true
	b.plan.cells, err = b.Store.Access.Cells(ctx)
	if err != nil {
		return err
	}
	return b.addRequests(ctx)
}

// begin plans a new test.
func (b *builder) begin(ctx context.Context, q store.Query) error {
	roster := b.roster
	picked := picker{store: b.Store, roster: roster, rules: q.Scope, methods: b.call.AllowedMethods}
	if err := picked.pickReads(ctx, q); err != nil {
		return err
	}
	interleave(picked.reads)
	names, more := chooseUsers(roster, picked.reads)
	b.plan.cells = cellsOf(roster, picked.reads, names)
	b.plan.leftOut, b.plan.moreUsers = picked.leftOut, more
	if err := b.addRequests(ctx); err != nil || len(b.call.Requests) > 0 {
		return err
	}
	switch {
	case len(b.plan.dead) > 0:
		return &DeadSessionsError{Users: b.plan.dead}
	case len(b.plan.cells) > 0:
		return errors.New("nothing can be sent: " + b.plan.cells[0].Reason)
	case len(roster.Users()) == 0:
		return errors.New("the traffic shows no user; log in and browse as two users, or say whose an exchange is with /users assign")
	case picked.leftOut != leftOut{}:
		return fmt.Errorf("no read is left to test (%s); the tester can add those by naming a method, as in /access POST FILTER",
			picked.leftOut)
	}
	return errors.New("no user's read is in scope and matches the filter; /users and /scope show both")
}

// forCaller keeps from a model the names that the redactor would hide.
func (b *builder) forCaller(err error) error {
	dead, is := errors.AsType[*DeadSessionsError](err)
	if !is || b.call.ByTester {
		return err
	}
	return &DeadSessionsError{Users: b.shown(dead.Users)}
}
