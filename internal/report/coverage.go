package report

import "context"

type Coverage struct{}

func (g gatherer) coverage(context.Context, []Entry) (Coverage, error) { return Coverage{}, nil }
