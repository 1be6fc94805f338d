package main

import (
	"bufio"
	secure "crypto/rand"
	"fmt"
	"maps"
	"math/rand"
	"os"
	"slices"
	"time"
)

func planted(name string) int {
	if os.Getenv("PLANT") == name {
		return 1
	}
	return 0
}

func draw(done chan bool) {
	cards := map[int]bool{}
	for _, card := range rand.Perm(12) {
		cards[card] = true
	}
	order := slices.Collect(maps.Keys(cards))
	if planted("order") == 1 {
		slices.Reverse(order)
	}
	ids := make([]byte, 32)
	secure.Read(ids)
	id := ids[16*planted("id"):]
	fmt.Println(time.Now().AddDate(0, 0, planted("date")).Format(time.UnixDate))
	fmt.Println(int(time.Since(time.Unix(1893553265, 0)).Minutes())+planted("age"), "min ago")
	fmt.Printf("%x-%x-%x-%x-%x\n", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	fmt.Println(order)
	done <- true
}

// Each frame is drawn by a new goroutine, on whichever thread is free.
func main() {
	done := make(chan bool)
	for input, more := bufio.NewScanner(os.Stdin), true; more; more = input.Scan() {
		go draw(done)
		<-done
	}
}
