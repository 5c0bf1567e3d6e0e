# Made-up events of 256 CPUs and 100,000 tasks: ten times as many, and one millisecond of them.
# shellcheck disable=SC2154 # race sets ms
for millions in 5 50; do
	odd-recording crowd "${millions}000000" 256 100000 | kft convert -i - --to-dat "$millions.dat" 2>err
done
race short 'kft report 5.dat >/dev/null' long 'kft report 50.dat >/dev/null' \
	part 'kft report --time 25,25.001 50.dat'
versus 'crowd, 50M events' ms "${ms[long]}" 'kft, a tenth' "${ms[short]}" '<= 10'
versus 'crowd, memory' MB "$(peak kft report 50.dat)" 'kft, a tenth' "$(peak kft report 5.dat)" 1
versus 'crowd, --time for 1 ms' ms "${ms[part]}" 'kft, all of it' "${ms[long]}" 'seeks'
