# Makes log events, sends them through JSON text, then groups and sums them.
[ range($percent * 300)
  | { id: .,
      user: "user\(. * 7919 % 1009)",
      path: "/shop/\(. % 37)/item/\(. * 31 % 997)",
      tags: [range(. % 5) | "tag\(.)"],
      bytes: (. * 104729 % 65536) } ]
| tojson | fromjson
| map(.section = (.path | split("/")[2]))
| group_by(.user)
| map({ user: .[0].user,
        bytes: (map(.bytes) | add),
        sections: (map(.section) | unique | join(",")),
        tags: (map(.tags[]) | length) })
| sort_by(.bytes)
