package policy

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"belay/tui/internal/ui"
)

// A Rate is the most requests of a batch that leave in one second.
type Rate interface {
	PerSecond() float64
	Choose(ctx context.Context, perSecond float64) error
	Reset(context.Context) error
}

// RateCommand returns /rate.
func RateCommand(ctx context.Context, rate Rate) ui.Handler {
	say := func(more string) string {
		return fmt.Sprintf("batches leave at up to %g a second; %s", rate.PerSecond(), more)
	}
	return func(_ ui.State, argument string) (ui.Intent, error) {
		switch strings.ToLower(argument) {
		case "":
			return ui.Notice(say("/rate N changes that")), nil
		case "reset":
			return ui.Report(func() (string, error) {
				err := rate.Reset(ctx)
				return say("the settings decide again"), err
			}), nil
		}
		perSecond, err := strconv.ParseFloat(strings.TrimSuffix(argument, "/s"), 64)
		if err != nil {
			return nil, errors.New("write /rate with the requests a second, such as /rate 2 or /rate 0.5, or /rate reset")
		}
		return ui.Report(func() (string, error) {
			err := rate.Choose(ctx, perSecond)
			return say("this is kept until /rate reset"), err
		}), nil
	}
}
