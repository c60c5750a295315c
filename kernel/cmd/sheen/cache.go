package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sheen-lab/sheen/stdlib/cache"
	"github.com/sheen-lab/sheen/stdlib/display"
)

func cacheCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cache",
		Short: "Show and trim the cache",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	prune := &cobra.Command{
		Use:   "prune",
		Short: "Remove what has not been used for 30 days, or as the options say",
		Long: "Remove from the cache what has not been used for 30 days, or as the options say. Whatever\n" +
			"is in use or is not sheen's stays, and so does the private JupyterLab unless --all is given.",
		Example: "  sheen cache prune --max-size 10GB\n  sheen cache prune --older-than 7d --dry-run",
		Args:    cobra.NoArgs,
		RunE:    interruptible(pruneCache),
	}
	prune.Flags().String("older-than", "", "remove what has been unused for this `time`, such as 12h, 7d or 4w")
	prune.Flags().String("max-size", "", "remove the least recently used until the cache fits this `size`, such as 500MB or 10GB")
	prune.Flags().Bool("all", false, "remove everything")
	prune.Flags().Bool("dry-run", false, "only say what would be removed")
	prune.MarkFlagsMutuallyExclusive("all", "older-than")
	prune.MarkFlagsMutuallyExclusive("all", "max-size")
	command.AddCommand(prune, &cobra.Command{
		Use:   "list",
		Short: "List what is in the cache, with its size and last use",
		Args:  cobra.NoArgs,
		RunE:  listCache,
	})
	return command
}

func listCache(command *cobra.Command, _ []string) error {
	dir, err := cache.Dir()
	if err != nil {
		return err
	}
	listings, err := cache.List()
	if err != nil {
		return err
	}
	tabulate(command, listings)
	say(command, "%s in %s", summarise(listings), dir)
	return nil
}

func pruneCache(ctx context.Context, command *cobra.Command, _ []string) error {
	policy, err := policyOf(command)
	if err != nil {
		return err
	}
	removed, kept, err := cache.Prune(ctx, policy)
	tabulate(command, removed)
	verb := "Removed"
	if policy.DryRun {
		verb = "Would remove"
	}
	say(command, "%s %s, leaving %s.", verb, summarise(removed), summarise(kept))
	for _, l := range kept {
		if l.InUse {
			say(command, "In use: %s %s", oneLine(l.Kind), oneLine(l.Title))
		}
	}
	return err
}

func policyOf(command *cobra.Command) (cache.Policy, error) {
	const hour, day = float64(time.Hour), float64(24 * time.Hour)
	age, err := quantity(command, "older-than", "12h, 7d or 4w", map[string]float64{"h": hour, "d": day, "w": 7 * day})
	if err != nil {
		return cache.Policy{}, err
	}
	size, err := quantity(command, "max-size", "500MB or 10GB", map[string]float64{
		"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12,
	})
	if age < 0 && size < 0 {
		age = int64(30 * day)
	}
	isSet := func(flag string) bool { return command.Flag(flag).Value.String() == "true" }
	return cache.Policy{OlderThan: time.Duration(age), MaxSize: size, All: isSet("all"), DryRun: isSet("dry-run")}, err
}

// quantity returns a flag's value, or -1 if it was not given. Only 0 may lack a unit, since
// guessing one could empty the cache.
func quantity(command *cobra.Command, name, examples string, units map[string]float64) (int64, error) {
	flag := command.Flag(name)
	if !flag.Changed {
		return -1, nil
	}
	if parts := regexp.MustCompile(`^([0-9.]+) ?([a-z]*)$`).FindStringSubmatch(strings.ToLower(flag.Value.String())); parts != nil {
		number, err := strconv.ParseFloat(parts[1], 64)
		if unit, known := units[parts[2]]; err == nil && (known || number == 0) {
			return int64(min(number*unit, 1<<62)), nil
		}
	}
	return 0, fmt.Errorf("--%s is %q, but should read like %s", name, flag.Value, examples)
}

func tabulate(command *cobra.Command, listings []cache.Listing) {
	if len(listings) == 0 {
		return
	}
	w := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "KIND\tNAME\tSIZE\tLAST USED\tSTATE\tPATH")
	for _, l := range listings {
		state := map[[2]bool]string{
			{false, false}: "ready", {false, true}: "in use", {true, false}: "partial", {true, true}: "being made",
		}[[2]bool{l.Partial, l.InUse}]
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n",
			oneLine(l.Kind), oneLine(l.Title), display.Bytes(l.Size), l.LastUse.Format("2006-01-02 15:04"), state, oneLine(l.Name))
	}
	_ = w.Flush()
}

// oneLine keeps a name from steering the terminal, and cuts it short.
func oneLine(text string) string {
	const longest = 36
	letters := []rune(strings.Join(strings.FieldsFunc(text, unicode.IsControl), " "))
	if len(letters) > longest {
		return string(letters[:longest-1]) + "…"
	}
	return string(letters)
}

func summarise(listings []cache.Listing) string {
	noun := "entries"
	if len(listings) == 1 {
		noun = "entry"
	}
	return fmt.Sprintf("%d %s (%s)", len(listings), noun, display.Bytes(cache.Size(listings)))
}
