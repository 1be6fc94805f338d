// A Go program that draws 60 times a second, turns a spinner and blinks, as on Bubble Tea.
// `timers MODE` answers the Nth key with `answer N`. See settle.py.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"time"
)

const blinking = 530 * time.Millisecond

func main() {
	stty := exec.Command("stty", "cbreak", "-echo")
	stty.Stdin = os.Stdin
	stty.Run()
	keys := make(chan bool)
	go func() {
		for key := make([]byte, 1); ; keys <- true {
			os.Stdin.Read(key)
		}
	}()

	var due <-chan time.Time
	draw, blink := time.NewTicker(time.Second/60), time.NewTimer(blinking)
	spin := time.After(100 * time.Millisecond)
	if os.Args[1] == "ticker" || os.Args[1] == "stopped" {
		spin = nil
	}
	count, turns, result := 0, 0, ""
	for {
		select {
		case <-draw.C:
			fmt.Printf("\x1b[Hready\n%s\x1b[K\n%c", result, `|/-\`[turns%4])
		case <-spin:
			turns, spin = turns+1, time.After(100*time.Millisecond)
		case <-blink.C:
			blink = time.NewTimer(blinking)
		case <-due:
			result = fmt.Sprint("answer ", count)
		case <-keys:
			blink.Stop()
			count, blink, result = count+1, time.NewTimer(blinking), "working"
			switch os.Args[1] {
			case "stopped":
				time.NewTimer(900 * time.Millisecond).Stop()
				due = time.After(0)
			case "ticker":
				go func() {
					ticker := time.NewTicker(200 * time.Millisecond)
					<-ticker.C
					ticker.Stop()
				}()
				due = time.After(0)
			default:
				delay, _ := time.ParseDuration(os.Args[1])
				due = time.After(delay)
			}
		}
	}
}
