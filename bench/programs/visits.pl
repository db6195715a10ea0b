# Parses a web server's log lines, gathers them into visits, and sums up each visit as it ends.
use strict;
use warnings;

my $percent = shift;
my $most_open = $percent * 150;
srand 1;

sub invent_line {
    my ($time) = @_;
    my $client = int rand rand 4 * $most_open;
    my $query = join '&', map { "field$_=" . 'v' x rand 40 } 0 .. rand 4;
    return sprintf 'client-%d [%d] "GET /shop/%d/item/%d?%s" %d',
        $client, $time, rand 37, rand 997, $query, rand 65536;
}

sub summary {
    my ($visit) = @_;
    my %bytes;
    $bytes{ $_->{path}[1] } += $_->{bytes} + keys %{ $_->{query} } for @$visit;
    return join ',', map { "$_=$bytes{$_}" } sort keys %bytes;
}

my (%visits, @by_age);
my $sum = 0;
for my $time (1 .. $percent * 1000) {
    my ($client, $path, $query, $bytes) = invent_line($time) =~ m{^(\S+) \S+ "GET /(.*)\?(.*)" (\d+)$}
        or die "a line did not parse\n";
    push @by_age, $client unless $visits{$client};
    push @{ $visits{$client} },
        { path => [ split m{/}, $path ], query => { split /[&=]/, $query, -1 }, bytes => $bytes };
    $sum += length summary(delete $visits{ shift @by_age }) if @by_age > $most_open;
}
print "$sum\n";
