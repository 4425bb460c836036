{% if target == "esp-idf" %}
void app_main(void)
{
    run();
}
{% else %}
int main(void)
{
    return run();
}
{% endif %}
