package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// hangupGrace is how long belay may tidy up once its terminal is gone.
const hangupGrace = 10 * time.Second

// untilSignal returns a context that ends when belay is asked to.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends belay even if the first found it blocked on a read.
	context.AfterFunc(ctx, stop)
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return ctx
	}
	// A pane that closes hangs up twice, through the shell and the kernel, so here a timer stands in for the second signal.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		<-hangups
		stop()
		time.Sleep(hangupGrace)
		os.Exit(1)
	}()
	return ctx
}
